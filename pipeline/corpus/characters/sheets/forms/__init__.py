"""The ways to lay out a sheet, one to a file.

Each has `SIGN`, a Polars pattern that picks the out-of-character posts worth reading, and
`read(post, leads)`, which returns the post's sheets. List a new one in `in_post`.
"""
