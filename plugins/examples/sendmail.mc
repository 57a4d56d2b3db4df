INPUT_MAIL_FILTER(`spamfilter', `S=inet:8894@127.0.0.1, T=C:10s;S:30s;R:30s;E:1m')dnl
