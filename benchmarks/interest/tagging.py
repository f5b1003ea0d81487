"""How far the quick tagger's keywords are those of spaCy, on fiction that it has not seen.

python -m benchmarks.interest.tagging
"""

import numpy as np
import polars as pl

from benchmarks.common import shared
from benchmarks.interest.errors import tokenised
from benchmarks.interest.rated import human_stories
from benchmarks.interest.statistics import print_row
from benchmarks.interest.teacher import indexed, spacy_tags
from modeling.interest.prose.tagger import Tag, tag
from modeling.vectors import STOP_WORDS


def main() -> None:
    gum = pl.read_ndjson(shared() / "data" / "gum_fiction" / "docs.jsonl")["text"]
    print_row("text", "same tag as spaCy", "keyword F1")
    hanna = [sentence for story in human_stories() for sentence in story]
    for name, texts in (("GUM fiction", gum.to_list()), ("HANNA", hanna)):
        sentences = list(filter(None, tokenised(texts)))
        entries, entry, sentence = indexed(pl.Series(sentences))
        ours, theirs = tag(entries, entry, sentence)[0], np.concatenate(spacy_tags(sentences))
        content = ~entries["word"].is_in(STOP_WORDS).to_numpy()[entry]
        found, wanted = (
            content & np.isin(t, [Tag.NOUN, Tag.VERB, Tag.ADJ]) for t in (ours, theirs)
        )
        f1 = 2 * (found & wanted).sum() / (found.sum() + wanted.sum())
        print_row(name, f"{(ours == theirs).mean():.3f}", f"{f1:.3f}")


if __name__ == "__main__":
    main()
