"""Cut stories into scenes, where the names and words in use change.

A new place, time, cast or subject brings other words. The cuts are those that leave each scene's
posts most alike, less a price for each scene (kernel change-point detection).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from modeling.interest.prose.groups import first_uses, runs
from modeling.interest.prose.meaning import rarity
from modeling.interest.prose.stories import Stories
from modeling.interest.prose.tagger import Tag
from modeling.vectors.table import Floats, Ints

LONG = 1000  # words; a longer post may be cut between lines, and a longer line between sentences
PRICE = 0.27  # of a scene, where 1 is what a word adds to its own post's squared length
SMALLEST = 40  # names and keywords in a scene, or about 100 words
WINDOW = 300  # blocks that are cut together, which keeps time linear; no scene has more
KEYWORDS = 5


@dataclass(frozen=True, eq=False)
class Scenes:
    """The scenes of a batch of stories, in order."""

    of_sentence: Ints
    first: Ints  # each scene's first sentence
    last: Ints
    story: Ints
    words: Ints

    def __len__(self) -> int:
        return len(self.first)


def cut_scenes(stories: Stories) -> Scenes:
    block = _blocks(stories)
    firsts = np.flatnonzero(np.diff(block, prepend=-1))
    words = stories.words
    words = words[(words.tag != Tag.OTHER) & ~stories.terms.stop[words.term]]
    shape = (len(firsts), len(stories.terms.text))
    uses = sparse.csr_array(
        (np.ones(len(words)), (block[words.sentence], words.term)), shape
    ).sqrt()
    weights, openings = rarity(stories), []
    for run in runs(stories.story[firsts], stories.count):
        start = run.start
        while start < run.stop:
            stop = min(start + WINDOW, run.stop)
            cuts = _best_cuts(uses[start:stop], weights) if stop - start > 1 else [0]
            # The last scene of a window may go on, so the next window begins with it.
            goes_on = stop < run.stop and cuts[-1] >= WINDOW // 10
            openings += [start + cut for cut in (cuts[:-1] if goes_on else cuts)]
            start = start + cuts[-1] if goes_on else stop
    first = firsts[openings]
    scene = np.searchsorted(first, np.arange(stories.sentences), side="right") - 1
    last = np.append(first, stories.sentences)[1:] - 1
    sizes = np.bincount(scene[stories.words.sentence], minlength=len(first))
    return Scenes(scene, first, last, stories.story[first], sizes)


def scene_posts(stories: Stories, scenes: Scenes) -> tuple[Ints, Ints]:
    """Each scene's first and last post. A post with no story text goes with the scene before it."""
    opens, closes = np.diff(scenes.story, prepend=-1) != 0, np.diff(scenes.story, append=-1) != 0
    first = np.where(opens, stories.first_post[scenes.story], stories.post[scenes.first])
    following = np.where(closes, stories.first_post[scenes.story + 1], np.roll(first, -1))
    return first, np.maximum(stories.post[scenes.last], following - 1)


def scene_keywords(stories: Stories, scenes: Scenes) -> list[list[str]]:
    """What each scene is about: the keywords that it uses much, and its story's others little."""
    scene = scenes.of_sentence[stories.keywords.sentence]
    first, uses = first_uses(scene, stories.keywords.term)
    scene, term, story = scene[first], stories.keywords.term[first], stories.keywords.story[first]
    story_term = story * len(stories.terms.text) + term
    _, same, in_scenes = np.unique(story_term, return_inverse=True, return_counts=True)
    others = np.bincount(scenes.story)[story] / in_scenes[same]
    telling = np.log1p(uses) * np.log1p(others) * rarity(stories, 1000)[term]
    ranked = stories.terms.text[term[np.lexsort((-telling, scene))]]
    return [ranked[run][:KEYWORDS].tolist() for run in runs(scene, len(scenes))]


def _blocks(stories: Stories) -> Ints:
    """For each sentence, the stretch that no cut may part: its post, unless that is long."""
    lengths = np.bincount(stories.words.sentence, minlength=stories.sentences)
    long_post, long_line = (np.bincount(g, lengths)[g] > LONG for g in (stories.post, stories.line))
    new_post, new_line = (np.diff(g, prepend=-1) > 0 for g in (stories.post, stories.line))
    return np.cumsum(new_post | (long_post & new_line) | long_line) - 1


def _best_cuts(uses: sparse.csr_array, rarities: Floats) -> list[int]:
    """The first block of each scene. `uses` has a row a block and a column a term."""
    sizes, totals = uses.sum(axis=1), uses.sum(axis=0)
    if sizes.sum() < 2 * SMALLEST:
        return [0]
    # Words that are used throughout say little about where a scene ends.
    weights = rarities * (totals + 2) ** -0.3
    rows, usual = uses.multiply(weights).tocsr(), weights * totals / sizes.sum()
    # The dot products of the rows, each less what is usual for a block of its size.
    lean = np.outer(rows @ usual - sizes * (usual @ usual) / 2, sizes)
    likeness = (rows @ rows.T).toarray() - lean - lean.T
    likeness *= sizes.sum() / max(likeness.trace(), 1e-9)
    np.fill_diagonal(likeness, 0)

    summed = np.pad(likeness.cumsum(axis=0).cumsum(axis=1), (1, 0))
    within = summed.diagonal()[:, None] + summed.diagonal() - 2 * summed
    edges = np.append(0, sizes.cumsum())
    size = edges[:, None] - edges
    gain = np.where(size >= SMALLEST, within / np.maximum(size, 1) - PRICE, -np.inf)  # [end, start]
    best, start = np.zeros(len(edges)), np.zeros(len(edges), int)
    for end in range(1, len(edges)):
        options = best[:end] + gain[end, :end]
        start[end] = options.argmax()
        best[end] = options[start[end]]
    cuts = [int(start[-1])]
    while cuts[-1]:
        cuts.append(int(start[cuts[-1]]))
    return cuts[::-1]
