"""A last, strict look at texts that are meant to hold nothing but the story.

A release's segments weigh a missed aside against a lost piece of story. A fine-tuning set has posts
to spare, so here a faint sign of the rules or of the players is enough to leave a post out.
"""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from warehouse.text.lines import Lines
from warehouse.text.quotations import find_quoted
from warehouse.text.sentences import find_sentences
from warehouse.text.talk_cues import told_in_first_person, weigh_tokens
from warehouse.text.tokens import Mask, tokenize

# Of a sentence outside speech, in `talk_cues`' log odds. The segments ask for 1.5 to 3.5.
SENTENCE_WEIGHT = 0.5
# Brackets, modifiers, masked handles and tags count even in speech, in case a mark was left open.
_SIGNS = r"[()\[\]{}]|[+=]\s?\d|\b\d+d\d|@member|(?im:^\W*tag\b)"
# Story ends its lines with a stop, or leads into speech. Notes of moves and headings do neither.
_UNFINISHED_LINE = r"(?m)^[^\"“”\n]*[\w>]$"


def may_hold_table_talk(
    texts: Sequence[str], writers: Sequence[str], names: Sequence[Collection[str]]
) -> Mask:
    """For each post. `names` are the lower-case words of its cast's names: Dex is no statistic."""
    series = pl.Series(texts, dtype=pl.String)
    suspect = series.str.contains(f"{_SIGNS}|{_UNFINISHED_LINE}").to_numpy(writable=True)
    if not any(texts):
        return suspect
    tokens = tokenize(series)
    sentences = find_sentences(tokens)
    spoken = find_quoted(Lines.of(tokens, sentences)).mask
    as_i = told_in_first_person(tokens, spoken, np.unique(writers, return_inverse=True)[1])
    text_of_token = tokens.text_of(np.arange(len(tokens)))
    weights = weigh_tokens(tokens, as_i.take(text_of_token, mode="clip"))  # padding comes last
    weights[spoken] = 0
    named = np.flatnonzero(tokens.spelled(set().union(*names)))
    spellings = tokens.vocabulary.lower.gather(tokens.spelling[named])
    posts = text_of_token[named].tolist()
    weights[named] *= [word not in names[post] for word, post in zip(spellings, posts, strict=True)]
    before = np.append(0, np.cumsum(weights, dtype=np.float64))
    heavy = before[sentences.last + 1] - before[sentences.first] >= SENTENCE_WEIGHT
    suspect[tokens.text_of(sentences.first[heavy])] = True
    return suspect
