"""The filter beside Rspamd, Bogofilter and scikit-learn: `python -m benchmarks --help`."""
