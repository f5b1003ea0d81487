"""The people behind the posts: their pseudonyms, their names in text, and the forget list."""
