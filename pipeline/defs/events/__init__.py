"""The asset that says who does what to whom."""
