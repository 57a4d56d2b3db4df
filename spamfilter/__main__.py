from spamfilter.cli import main

main(prog_name="spamfilter")
