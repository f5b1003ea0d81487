"""The asset that gives the corpus's words their vectors."""

import dagster as dg

from pipeline.defs.graph import stored
from pipeline.defs.metadata import Results, check_specs
from pipeline.defs.resources import Warehouse
from pipeline.plans import vectors as plans

COVERS_CORPUS = {"covers_corpus": "The vectors know at least a tenth of the corpus's words."}


@dg.asset(
    group_name="models",
    deps=["corpus"],
    code_version="2",
    check_specs=check_specs("word_vectors", COVERS_CORPUS),
    metadata=stored(
        plans.word_vectors, settings=["vectors"], follows_pin=True, command="rpg train"
    ),
)
def word_vectors(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """One row a word, with its vector: spaCy's English vectors, a GloVe or word2vec file, or
    word2vec trained on the training split with gensim."""
    yield from warehouse.publish(context, lambda artifact: {"vectors": artifact.details["vectors"]})
