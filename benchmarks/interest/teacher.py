"""spaCy's own tagger: the teacher of ours, and the baseline for speed."""

from functools import cache

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from modeling.interest.tagger import Tag
from modeling.vectors.spacy_model import model_folder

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


def _spaces(words: list[str]) -> list[bool]:
    """Where spaces would stand in prose, since the tagger reads them."""
    following = [*words[1:], "."]
    return [
        word not in "-(" and after[0].isalnum() and after != "n't"
        for word, after in zip(words, following, strict=True)
    ]
