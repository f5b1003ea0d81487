"""Train the network of modeling.interest.prose.tagger and overwrite its weights.

    python -m benchmarks.interest.fit_tagger [MORE_PROSE.txt ...]

It learns parts of speech from spaCy's tagger and errors from damaged copies of clean sentences.
No rated story is used, and GUM's fiction is kept for testing.
"""

import random
import sys
from pathlib import Path

import numpy as np
import polars as pl
import torch
from torch import nn
from torch.nn import functional

from benchmarks.common import shared
from benchmarks.interest.errors import tokenised, with_errors
from benchmarks.interest.teacher import indexed, spacy_tags
from modeling.interest.prose.tagger import OWN_EMBEDDINGS, REACH, WEIGHTS, Tag, inputs, spaced

EMBEDDING, FIRST, SECOND = 56, 128, 48
TAGGED_SENTENCES = 24_000
PASSES = 6
BATCH = 2048
UNKNOWN = -100


class Network(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.embed = nn.Linear(features, EMBEDDING, bias=False)
        self.own = nn.Embedding(OWN_EMBEDDINGS + 1, EMBEDDING)
        self.gap = nn.Parameter(torch.zeros(1, EMBEDDING))
        self.first = nn.Linear((2 * REACH + 1) * EMBEDDING, FIRST)
        self.second = nn.Linear(FIRST, SECOND)
        self.out = nn.Linear(SECOND, len(Tag) + 1)
        nn.init.normal_(self.own.weight, std=0.2)

    def forward(self, ids: torch.Tensor, features: torch.Tensor, own: torch.Tensor) -> torch.Tensor:
        types, places = ids.unique(return_inverse=True)
        embedded = self.embed(features[types]) + self.own(own[types])
        embedded = torch.where(types[:, None] < 0, self.gap, embedded)
        windows = functional.embedding(places.unfold(0, 2 * REACH + 1, 1), embedded).flatten(1)
        outputs: torch.Tensor = self.out(self.second(self.first(windows).relu()).relu())
        return outputs

    def save(self, path: Path) -> None:
        arrays = {"embed": self.embed.weight.T, "own": self.own.weight, "gap": self.gap}
        for name in ("first", "second", "out"):
            layer = getattr(self, name)
            arrays |= {name: layer.weight.T, f"{name}_bias": layer.bias}
        halves = {
            name: array.detach().half().contiguous().numpy() for name, array in arrays.items()
        }
        np.savez_compressed(path, allow_pickle=False, **halves)


def clean_sentences(extra: list[Path]) -> list[list[str]]:
    data = shared() / "data"
    texts = pl.read_ndjson(data / "litbank" / "names.jsonl")["text"].to_list()
    for name in ("wookieepedia", "comics"):
        texts += (
            pl.read_parquet(data / name / "posts.parquet")["text"].sample(3000, seed=0).to_list()
        )
    for path in extra:
        texts += [" ".join(block.split()) for block in path.read_text("latin-1").split("\n\n")]
    return [tokens for tokens in tokenised(texts) if 3 <= len(tokens) <= 60]


def examples(sentences: list[list[str]], rng: random.Random) -> pl.DataFrame:
    """Each pass shows the tagged sentences as they are, and a fresh damage of every sentence."""
    tagged = rng.sample(sentences, TAGGED_SENTENCES)
    lessons = list(zip(tagged, spacy_tags(tagged), strict=True))
    passes = []
    for _ in range(PASSES):
        rows = [(tokens, tags, [False] * len(tokens)) for tokens, tags in lessons]
        for tokens in sentences:
            damaged, wrong = with_errors(tokens, rng.choice([0.04, 0.08, 0.12, 0.3]), rng)
            rows.append((damaged, [UNKNOWN] * len(damaged), wrong))
        rng.shuffle(rows)
        words, tags, errors = zip(*rows, strict=True)
        # Some people and generators write no capitals.
        cased = [[w.lower() for w in row] if rng.random() < 0.12 else row for row in words]
        passes.append(pl.DataFrame({"tokens": cased, "tags": list(tags), "wrong": list(errors)}))
    return pl.concat(passes)


def train(table: pl.DataFrame) -> Network:
    entries, entry, sentence = indexed(table["tokens"])
    features, own = map(torch.tensor, inputs(entries))
    stream, places = spaced(entry, sentence)
    ids = torch.tensor(stream)
    tags, wrong = torch.full((len(ids),), UNKNOWN), torch.zeros(len(ids))
    tags[places] = torch.tensor(table["tags"].explode().to_numpy())
    wrong[places] = torch.tensor(table["wrong"].explode().to_numpy()).float()
    network = Network(features.shape[1])
    starts = range(REACH, len(ids) - BATCH - REACH, BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, len(starts), pct_start=0.05)
    for step, start in enumerate(starts):
        batch = slice(start, start + BATCH)
        outputs = network(ids[start - REACH : start + BATCH + REACH], features, own)
        tag_loss = functional.cross_entropy(outputs[:, :-1], tags[batch], reduction="sum") / BATCH
        error_loss = functional.binary_cross_entropy_with_logits(
            outputs[:, -1], wrong[batch], (ids[batch] >= 0).float()
        )
        optimiser.zero_grad()
        torch.autograd.backward(2 * tag_loss + error_loss)
        optimiser.step()
        schedule.step()
        if step % 1000 == 0:
            print(f"{step}/{len(starts)}: tags {tag_loss:.3f}, errors {error_loss:.3f}", flush=True)
    return network


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    sentences = clean_sentences([Path(name) for name in sys.argv[1:]])
    print(f"{len(sentences)} sentences, {sum(map(len, sentences))} tokens", flush=True)
    train(examples(sentences, random.Random(0))).save(WEIGHTS)


if __name__ == "__main__":
    main()
