"""How far the quick tagger's keywords are those of spaCy, on fiction that it has not seen.

python -m benchmarks.interest.tagging
"""

import numpy as np
import polars as pl

from benchmarks.common import shared
from benchmarks.interest.rated import human_stories
from benchmarks.interest.statistics import print_row
from benchmarks.interest.teacher import spacy_tags
from modeling.interest.reading import split
from modeling.interest.tagger import Spellings, Tag, tag
from modeling.interest.tokens import Tokens, tokenise
from modeling.vectors import STOP_WORDS


def main() -> None:
    gum = pl.read_ndjson(shared() / "data" / "gum_fiction" / "docs.jsonl")["text"]
    print_row("text", "same tag as spaCy", "keyword F1")
    for name, stories in (("GUM fiction", split(gum)), ("HANNA", pl.Series(human_stories()))):
        sentences = tokenise(stories.explode())
        tokens = Tokens.of(sentences)
        ours = tag(tokens, Spellings.of(tokens.types))[0]
        theirs = np.concatenate(spacy_tags(sentences.to_list()))
        content = ~tokens.types.str.to_lowercase().is_in(STOP_WORDS).to_numpy()[tokens.ids]
        found, wanted = (
            content & np.isin(t, [Tag.NOUN, Tag.VERB, Tag.ADJ]) for t in (ours, theirs)
        )
        f1 = 2 * (found & wanted).sum() / (found.sum() + wanted.sum())
        print_row(name, f"{(ours == theirs).mean():.3f}", f"{f1:.3f}")


if __name__ == "__main__":
    main()
