"""The estimator: its input, its bandwidth search, its signs and its tables."""
