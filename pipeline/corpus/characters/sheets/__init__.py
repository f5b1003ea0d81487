"""Character sheets: which posts hold one, whom it describes, and what its fields say.

`in_batch` picks the posts worth reading, `in_post` tries each layout of `forms/` on a post, and
`in_story` makes one character of all the sheets that describe it.
"""
