"""Benchmarks of the crawler, against the sample forum on loopback."""
