require ["copy", "environment", "imapsieve", "vnd.dovecot.pipe"];

# Throwing spam away does not make it ham.
if not environment :matches "imap.mailbox" ["*Trash*", "*Deleted*", "Junk*", "Spam"] {
  pipe :copy :try "learn" ["ham"];
}
