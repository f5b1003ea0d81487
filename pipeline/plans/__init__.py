"""For each asset, what its version is a hash of and the function that builds it from that."""
