"""Rebuild warehouse/text/lexicon.tsv.gz, the list of ordinary English words.

    python -m benchmarks.corpus.make_lexicon en_lexeme_prob.json.gz american-english british-english

The first file is in the spacy-lookups-data package; the others are SCOWL's lists, as in Debian's
wamerican and wbritish. No evaluation data goes in.
"""

import gzip
import json
import sys
from pathlib import Path

from warehouse.text.english import LEXICON_FILE

UNSEEN = -20.0
# Log odds of the lower-case spelling against the capitalised one, in running text.
MOSTLY_A_NAME = -0.7
SURELY_A_WORD = 1.5
FREQUENT = -16.0


def classify(log_probability: dict[str, float], listed: set[str]) -> dict[str, str]:
    """Map each word to "word", to "both" if it is also a name, or to "name" if it mostly is."""

    def odds(word: str) -> float:
        return log_probability.get(word, UNSEEN) - log_probability.get(word.title(), UNSEEN)

    kinds = {}
    for word in listed:
        if word.isalpha() and word.islower():
            if word.title() not in listed:
                kinds[word] = "word"
            else:
                kinds[word] = "both" if odds(word) > MOSTLY_A_NAME else "name"
    for word, value in log_probability.items():
        unlisted = word not in listed and word.title() not in listed
        plain = word.isascii() and word.isalpha() and word.islower()
        if unlisted and plain and value > FREQUENT and odds(word) > SURELY_A_WORD:
            kinds[word] = "word"
    return kinds


def main() -> None:
    probabilities, *word_lists = map(Path, sys.argv[1:])
    listed = {word for path in word_lists for word in path.read_text("utf-8").split()}
    kinds = classify(json.loads(gzip.decompress(probabilities.read_bytes())), listed)
    rows = "".join(f"{word}\t{kind}\n" for word, kind in sorted(kinds.items()))
    LEXICON_FILE.write_bytes(gzip.compress(f"word\tkind\n{rows}".encode(), mtime=0))


if __name__ == "__main__":
    main()
