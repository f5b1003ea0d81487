"""Benchmarks of the browser, the search and the events."""
