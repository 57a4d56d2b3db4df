require ["fileinto", "mailbox", "vnd.dovecot.filter"];

filter "mark";
if header :is "X-Spam-Flag" "YES" {
  fileinto :create "Junk";
  stop;
}
