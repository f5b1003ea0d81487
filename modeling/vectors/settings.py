"""Which word vectors to use."""

from pydantic import Field

from warehouse.settings import Section

DEFAULT = "default"
CORPUS = "corpus"


class VectorSettings(Section):
    """Word vectors for the language models and the interestingness measures."""

    source: str = Field(
        default=DEFAULT,
        min_length=1,
        description="'default' (spaCy's en_core_web_lg), 'corpus' (word2vec trained on the "
        "training split) or the path of a GloVe or word2vec file.",
    )
    common_words: int = Field(
        default=20_000,
        ge=0,
        description="How many of the source's commonest words to keep beside the corpus's own.",
    )
    width: int = Field(default=300, ge=2, le=2048, description="Size of a word2vec vector.")
    epochs: int = Field(default=5, ge=1, description="Passes of word2vec over the training text.")
    min_count: int = Field(
        default=3, ge=1, description="word2vec leaves out words that occur less often than this."
    )
    seed: int = Field(default=0, ge=0, description="Seed of word2vec.")
