"""What each guide needs beyond the desk of tests/test_manual.py, in a module of the guide's name.

`prepare(folder)` runs before the guide's examples, and `check(folder, printed)` after them.
A module may have either or both.
"""
