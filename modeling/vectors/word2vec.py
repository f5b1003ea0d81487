"""Train word2vec with gensim."""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from modeling.vectors.settings import VectorSettings
from modeling.vectors.table import WordVectors
from warehouse.errors import InputError


def train_word2vec(sentences: pl.LazyFrame, settings: VectorSettings, scratch: Path) -> WordVectors:
    """Skip-gram vectors from the column `tokens`, one sentence a row. They repeat for a seed."""
    from gensim.models import Word2Vec

    # One worker, because threads update the vectors in an order that differs from run to run.
    model = Word2Vec(
        vector_size=settings.width,
        min_count=settings.min_count,
        seed=settings.seed,
        sg=1,
        workers=1,
    )
    with TemporaryDirectory(dir=scratch) as folder:
        text = Path(folder) / "sentences.txt"
        lines = sentences.select(pl.col("tokens").list.join(" "))
        lines.sink_csv(text, include_header=False, quote_style="never")
        model.build_vocab(corpus_file=str(text))
        if len(model.wv) < 2:
            raise InputError(
                "The training split has too little text for word2vec. Add stories, lower "
                "vectors.min_count, or set vectors.source to 'default'."
            )
        model.train(
            corpus_file=str(text), total_words=model.corpus_total_words, epochs=settings.epochs
        )
    return WordVectors(pl.Series("word", model.wv.index_to_key), model.wv.vectors)
