"""How interesting a story is. `scoring` is the way in.

prose/     text as arrays: sentences, words, parts of speech and vectors
measures/  one file a measure
overall/   the one score over them
release/   the tables of a whole corpus release
specify/   the search for details that raise a score
"""
