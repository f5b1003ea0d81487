"""`rpg forget`: decide who a member is, and remove them from everything that a home holds."""
