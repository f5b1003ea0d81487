"""The matcher: trained to pick each character's sheet from those of its story, and the reverse."""

import json
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import shake_128
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save
from torch import Tensor

from modeling.lm.data.texts import EOS, NO_WORDS, Codes, Lexicon, Texts
from modeling.lm.data.vocabulary import PretrainedVectors, positions_in
from modeling.lm.devices import choose_device, mixed_precision, reserved, threads_for
from modeling.lm.matching.lineups import Lineup, lineups_of, unfiltered_lineups
from modeling.lm.matching.network import MatcherNetwork
from modeling.lm.networks.base import draw_weights, principal_parts
from modeling.lm.networks.noise import Draws, Dropout
from modeling.lm.stored import FORMAT_VERSION, migrated_weights
from modeling.lm.training.optimiser import Optimiser
from modeling.lm.training.options import REPORT_SECONDS, DivergedError, TrainingOptions
from warehouse.artifacts import require_known_format

WIDTH = 128
MAX_STEPS = 10_000
TRAINING_LINEUP = 12
STORIES_AN_UPDATE = 2
UNFILTERED_SHARE = 0.6
DROPOUT = 0.2
RATE = 0.002
DECAY = 0.05

Scores = NDArray[np.float64]


@dataclass
class Matcher:
    words: list[str]
    vectors: Tensor  # a row for each word, and a rarity in the last column
    training: dict[str, Any] = field(default_factory=dict)
    network: MatcherNetwork = field(default_factory=lambda: MatcherNetwork(WIDTH))

    def table(self, lexicon: Lexicon) -> Tensor:
        """A row for each code and a blank one. A word never met still matches itself."""
        rows = positions_in(self.words, lexicon, -1)
        table = torch.nn.functional.pad(self.vectors[rows].float(), (0, 0, 0, 1))
        words = list(lexicon.codes)
        unknown = np.flatnonzero(rows < 0)
        table[unknown, :-1] = _own_vectors([words[code] for code in unknown])
        table[unknown, -1] = float(self.vectors[:, -1].max())
        return table.to(self.network.window.weight.device)

    @torch.no_grad()
    def scores(self, lineups: list[Lineup], lexicon: Lexicon) -> list[Scores]:
        """For each lineup, [actions, sheets]."""
        table = self.table(lexicon)

        def rows(lineup: Lineup) -> Iterator[Tensor]:
            for start in range(0, len(lineup.actions), TRAINING_LINEUP):
                yield self.network(
                    table, lineup.actions[start : start + TRAINING_LINEUP], lineup.sheets
                )

        return [torch.cat(list(rows(lineup))).cpu().double().numpy() for lineup in lineups]

    def save(self, folder: Path) -> None:
        weights = {name: weight.cpu() for name, weight in self.network.state_dict().items()}
        (folder / "matcher.safetensors").write_bytes(save(weights | {"vectors": self.vectors}))
        notes = {"format_version": FORMAT_VERSION, "training": self.training, "words": self.words}
        (folder / "matcher.json").write_text(json.dumps(notes), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, device: str = "cpu") -> "Matcher":
        notes = json.loads((folder / "matcher.json").read_bytes())
        require_known_format(notes["format_version"], FORMAT_VERSION, folder)
        weights = load_file(folder / "matcher.safetensors")
        matcher = cls(notes["words"], weights.pop("vectors"), notes["training"])
        matcher.network.load_state_dict(migrated_weights(weights))
        matcher.network.to(choose_device(device))
        return matcher


def train_matcher(
    texts: Texts, vectors: PretrainedVectors, epochs: int, options: TrainingOptions
) -> Matcher:
    """Train on the training stories, one story a step. With none to learn from, it is silent."""
    filtered = lineups_of(texts, "train")
    unfiltered = unfiltered_lineups(texts) or filtered
    matcher = _untrained(texts, vectors, options.seed)
    steps, random = min(epochs * len(filtered), MAX_STEPS), np.random.default_rng(options.seed)
    with reserved(options.device) as name, threads_for(WIDTH if steps > 1000 else 0):
        device = torch.device(name)
        network = matcher.network.to(device)
        table = matcher.table(texts.lexicon)
        optimiser = Optimiser(network, RATE, decay=DECAY, clip=1.0)
        dropout = Dropout(Draws(options.seed, device), DROPOUT)
        started = reported = time.monotonic()
        step, done = 0, float(not steps)
        while done < 1:
            raw = random.random() < UNFILTERED_SHARE
            lineups = unfiltered if raw else filtered
            lineup = _thinned(lineups[random.integers(len(lineups))], raw, random)
            with mixed_precision(device):
                scores = network(table, lineup.actions, lineup.sheets, dropout).float()
            right = (scores.log_softmax(0) + scores.log_softmax(1)).diagonal()
            (-right.sum() / TRAINING_LINEUP).backward()
            step += 1
            if step % STORIES_AN_UPDATE == 0:
                optimiser.lr_scale.fill_(1 - done)
                optimiser.update()
            now = time.monotonic()
            done = max(
                step / steps, (now - started) / 60 / options.minutes if options.minutes else 0
            )
            if now >= reported + REPORT_SECONDS:
                reported = now
                options.report(f"step {step:,} of {steps:,}")
    if not all(weight.isfinite().all() for weight in network.parameters()):
        raise DivergedError("The matcher's training diverged. Try another seed.")
    matcher.training = {
        "seed": options.seed,
        "device": device.type,
        "steps": step,
        "planned_steps": steps,
        "seconds": round(time.monotonic() - started, 1),
    }
    return matcher


def _untrained(texts: Texts, vectors: PretrainedVectors, seed: int) -> Matcher:
    """Word vectors stay fixed, so a word that training never met is as good as any."""
    training = [p.codes for text in texts.unfiltered.values() for p in text]
    counts = dict(
        zip(texts.lexicon.codes, np.bincount(np.concatenate([NO_WORDS, *training])), strict=False)
    )
    pretrained = set(vectors.words)
    others = [word for word, count in counts.items() if count >= 5 and word not in pretrained]
    words = [*vectors.words, *others]
    rows = torch.zeros(len(words), WIDTH + 1)
    if vectors.words:
        found = principal_parts(vectors.matrix, WIDTH)
        rows[: len(found), : found.shape[1]] = found
    rows[len(vectors.words) :, :-1] = _own_vectors(others)
    seen = np.array([counts.get(word, 0) for word in words]) + 5
    # Rarity is the smoothed surprisal of a word, brought to between about -1 and 1.
    rows[:, -1] = torch.from_numpy(np.log((sum(counts.values()) + 5) / seen) / 5 - 1.5)
    matcher = Matcher(words, rows.half())
    draw_weights(matcher.network, torch.Generator().manual_seed(seed))
    with torch.no_grad():  # it starts with no opinion, and with phrases close to their words
        matcher.network.parts.weight.mul_(0.3)
        matcher.network.sheet_summary.weight.zero_()
        matcher.network.verdict.get_parameter("2.weight").zero_()
    return matcher


def _own_vectors(words: list[str]) -> Tensor:
    """Unit vectors that depend on the spelling alone, and are all but orthogonal."""
    hashes = b"".join(shake_128(word.encode(errors="replace")).digest(WIDTH // 8) for word in words)
    bits = np.unpackbits(np.frombuffer(hashes, np.uint8)).reshape(len(words), WIDTH)
    return (2 * torch.from_numpy(bits).float() - 1) / math.sqrt(WIDTH)


def _thinned(lineup: Lineup, unfiltered: bool, random: np.random.Generator) -> Lineup:
    """Some of the characters with some of their sentences, so that no two steps are alike."""

    def thin(text: Codes, kept: float) -> Codes:
        sentence = np.cumsum(np.roll(text == EOS, 1)) - 1
        chosen = random.random(sentence[-1] + 1) < kept
        chosen[random.integers(len(chosen))] |= not chosen.any()
        return np.compress(chosen[sentence], text)

    members = random.permutation(len(lineup.sheets))[:TRAINING_LINEUP]
    # Of unfiltered actions, about as much as the filter would leave.
    share, least = (0.2, 60) if unfiltered else (0.85, 0)
    return Lineup(
        [thin(lineup.actions[m], max(share, least / len(lineup.actions[m]))) for m in members],
        [thin(lineup.sheets[m], 0.9) for m in members],
    )
