"""What each stretch of a story post is, and whose: `pieces`, `subjects`, then `attribution`."""
