"""How interesting a story is. `scoring` is the way in.

prose/     text as arrays: sentences, words, parts of speech, vectors and scenes
measures/  one file a measure
overall/   the one score over them
release/   the tables of a whole corpus release
ratings/   the measures against readers' ratings
specify/   the search for details that raise a score
"""
