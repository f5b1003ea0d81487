"""The paper's figure: a story's keywords laid out by t-SNE, labelled and coloured by cluster."""

from pathlib import Path

import numpy as np

from modeling.interest.records import Record
from modeling.vectors.table import Floats, WordVectors, unit
from warehouse.errors import InputError
from warehouse.files import replacing

FORMATS = (".png", ".svg", ".pdf")
MAX_LABELS = 80
MIN_WORDS = 3
_MARKED, _LOOSE = "#c0262d", "#707070"
_COLOURS = ("#1f6fb2", "#2a8543", "#7d4fb0", "#9a6a00", "#00808a", "#b04f8c", "#5a6b1f", "#3d4a8f")


def plot_words(record: Record, vectors: WordVectors) -> list[str]:
    """As many keywords as can be read: the foreshadowing cluster's, other clusters', the rest."""
    clusters = [record["foreshadowing_cluster"], *record["clusters"]]
    clustered = [word for cluster in clusters for word in cluster["words"]]
    words = list(dict.fromkeys(clustered + record["keywords"]))
    known = [word for word, row in zip(words, vectors.rows(words), strict=True) if row >= 0]
    return known[:MAX_LABELS]


def layout(points: Floats, seed: int) -> Floats:
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    perplexity = max(1.0, min(12.0, len(points) / 4))
    tsne = TSNE(
        perplexity=perplexity,
        early_exaggeration=4,
        max_iter=600,
        init="random",
        method="exact",
        random_state=seed,
    )
    with threadpool_limits(1):
        return np.asarray(tsne.fit_transform(unit(points)))


def plot(record: Record, vectors: WordVectors, path: Path, seed: int = 0) -> None:
    """Draw a scored story. The same seed gives the same file."""
    import matplotlib
    from matplotlib.figure import Figure

    suffix = require_format(path)
    words = plot_words(record, vectors)
    if len(words) < MIN_WORDS:
        why = record["reason"] or f"the story has fewer than {MIN_WORDS} keywords with a vector"
        raise InputError(f"There is nothing to plot: {why}.")
    points = layout(vectors.at(vectors.rows(words)), seed)
    points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-6)
    colour = {
        word: _COLOURS[number % len(_COLOURS)]
        for number, cluster in enumerate(record["clusters"])
        for word in cluster["words"]
    } | dict.fromkeys(record["foreshadowing_cluster"]["words"], _MARKED)
    colours = [colour.get(word, _LOOSE) for word in words]

    figure = Figure(figsize=(9, 7))
    axes = figure.add_axes((0, 0, 1, 0.94), xlim=(-0.05, 1.12), ylim=(-0.1, 1.08))
    axes.set_axis_off()
    axes.scatter(points[:, 0], points[:, 1], s=12, c=colours)
    for word, shade, place in zip(words, colours, _label_places(words, points), strict=True):
        weight = "bold" if shade == _MARKED else "normal"
        axes.text(*place, word, color=shade, size=9, weight=weight, va="center", parse_math=False)
    figure.suptitle(
        "Keywords by t-SNE. Bold red: the foreshadowing cluster. Grey: in no cluster.", size=11
    )
    undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(suffix)
    with replacing(path) as draft, matplotlib.rc_context({"svg.hashsalt": "rpg"}):
        figure.savefig(draft, format=suffix[1:], dpi=90, metadata=undated)


def require_format(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"Cannot draw {path}: its name must end in {', '.join(FORMATS)}.")
    return path.suffix.lower()


def _label_places(words: list[str], points: Floats) -> list[tuple[float, float]]:
    """Beside each point, moved up or down by as little as clears the labels already set."""
    letter, line = 0.0095, 0.024
    boxes: list[tuple[float, float, float]] = []
    for word, (x, y) in zip(words, points.tolist(), strict=True):
        left, right = x + letter, x + letter * (len(word) + 2)
        taken = [height for start, end, height in boxes if start < right and left < end]
        heights = (y + step * line / 2 for step in sorted(range(-6, 7), key=abs))
        free = next((h for h in heights if all(abs(h - other) >= line for other in taken)), y)
        boxes.append((left, right, free))
    return [(left, height) for left, _, height in boxes]
