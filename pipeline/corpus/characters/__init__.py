"""Who is in a story: from play, sheets, imports and corrections."""
