"""The token stream on which the models are scored, as text for other tools."""

from pathlib import Path

from modeling.lm.data.texts import Texts
from modeling.lm.data.vocabulary import TooLittleTextError, Vocabulary
from modeling.lm.recipes import SPLITS, Text

_TABLES: dict[Text, str] = {"action": "actions", "char": "descriptions"}


def write_scored_text(release: Path, folder: Path) -> None:
    """`TABLE.SPLIT.txt`, one post or sheet a line, and `TABLE.vocabulary.txt`, one word a line."""
    texts = Texts(release)
    for text, table in _TABLES.items():
        try:
            vocabulary = Vocabulary.of(texts, text)
        except TooLittleTextError:
            if text == "action":
                raise
            continue  # no model of sheets is trained either
        words = vocabulary.words
        lines = {"vocabulary": words}
        for split in SPLITS:
            passages = vocabulary.scored_ids(texts.split(text, split), text, texts.lexicon)
            lines[split] = [" ".join(words[token] for token in ids.tolist()) for ids in passages]
        for name, rows in lines.items():
            with (folder / f"{table}.{name}.txt").open("w", encoding="utf-8") as file:
                file.writelines(f"{row}\n" for row in rows)
