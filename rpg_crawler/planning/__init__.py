"""What to request next, and what its answer means."""
