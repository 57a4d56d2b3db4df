require ["copy", "environment", "imapsieve", "regex", "special-use", "variables",
         "vnd.dovecot.pipe"];

# A move to these folders or their subfolders does not make spam ham.
# Sieve lowers only ASCII letters, so some names stand twice.
set "names" "junk|spam|junk e-mail|junk email|junk mail|junk-e-mail|bulk|bulk mail";
set "names" "${names}|spamverdacht|courrier indésirable|indésirables|correo no deseado";
set "names" "${names}|posta indesiderata|lixo eletrônico|ongewenste e-mail|skräppost|спам|Спам";
set "names" "${names}|垃圾邮件|迷惑メール|sent|sent items|sent mail|sent messages|drafts|all mail";
set "names" "${names}|expunged|trash|bin|deleted|deleted items|deleted messages|papierkorb";
set "names" "${names}|gelöscht|gelöschte elemente|gelöschte objekte|corbeille";
set "names" "${names}|éléments supprimés|Éléments supprimés|papelera|elementos eliminados";
set "names" "${names}|cestino|posta eliminata|lixeira|itens excluídos|prullenbak";
set "names" "${names}|verwijderde items|papperskorg|kosz|koš|çöp kutusu|Çöp kutusu|корзина";
set "names" "${names}|Корзина|удаленные|Удаленные|已删除|ゴミ箱";

if environment :matches "imap.mailbox" "*" {
  set "folder" "${1}";
  set :lower "lower" "${1}";
}
if not anyof (
  string :regex "${lower}" "(^|[./])(${names})([./]|$)",
  specialuse_exists "${folder}" "\\Trash",
  specialuse_exists "${folder}" "\\Junk",
  specialuse_exists "${folder}" "\\Sent",
  specialuse_exists "${folder}" "\\Drafts"
) {
  pipe :copy :try "learn" ["ham"];
}
