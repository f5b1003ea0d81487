"""spaCy's own tagger: the teacher of ours, and the baseline for speed."""

import time
from functools import cache

import numpy as np
import polars as pl
import spacy
from spacy.language import Language
from spacy.tokens import Doc

from modeling.interest.prose.spellings import look_up
from modeling.interest.prose.tagger import Tag
from modeling.vectors.spacy_model import model_folder
from modeling.vectors.table import Ints
from warehouse.text.tokens import encode

_PENN = {"NNP": Tag.PROPN, "NN": Tag.NOUN, "VB": Tag.VERB, "JJ": Tag.ADJ}


@cache
def spacy_tagger() -> Language:
    rest = ["parser", "senter", "ner", "attribute_ruler", "lemmatizer"]
    return spacy.load(model_folder(), exclude=rest)


def spacy_tags(sentences: list[list[str]]) -> list[list[int]]:
    """spaCy's tags for sentences that are already cut into tokens."""
    nlp = spacy_tagger()
    docs = (Doc(nlp.vocab, words, _spaces(words)) for words in sentences)
    return [
        [int(_PENN.get(token.tag_[:3]) or _PENN.get(token.tag_[:2], Tag.OTHER)) for token in doc]
        for doc in nlp.pipe(docs, batch_size=64)
    ]


def indexed(sentences: pl.Series) -> tuple[pl.DataFrame, Ints, Ints]:
    """Sentences that are lists of tokens, as our tagger's three arguments."""
    spellings, entry = encode(sentences.explode(empty_as_null=False))
    sentence = np.repeat(np.arange(len(sentences)), sentences.list.len().to_numpy())
    return look_up(spellings), entry.astype(np.int64), sentence


def _spaces(words: list[str]) -> list[bool]:
    """Where spaces would stand in prose, since the tagger reads them."""
    following = [*words[1:], "."]
    return [
        word != "(" and after[0].isalnum() for word, after in zip(words, following, strict=True)
    ]


def tagger_speed(texts: list[str]) -> tuple[float, float]:
    """Words a second, and a CPU second, once the model is loaded."""
    nlp = spacy_tagger()
    wall, cpu = time.perf_counter(), time.process_time()
    for _ in nlp.pipe(texts, batch_size=64):
        pass
    words = sum(len(text.split()) for text in texts)
    return words / (time.perf_counter() - wall), words / (time.process_time() - cpu)
