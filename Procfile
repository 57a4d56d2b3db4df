web: spamfilter serve
