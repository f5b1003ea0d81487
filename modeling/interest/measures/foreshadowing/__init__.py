"""Foreshadowing: something enters a story once, lies dormant, and then matters.

`candidates` proposes pairs of sentences, `evidence` weighs each, and `pairs` sets the best against
what chance would offer in a text of that length.
"""
