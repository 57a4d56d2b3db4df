require ["copy", "vnd.dovecot.pipe"];

pipe :copy :try "learn" ["spam"];
