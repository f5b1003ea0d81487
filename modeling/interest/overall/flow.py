"""The features that come from how a scene's sentences follow each other."""

import numpy as np

from modeling.interest.measures.unexpectedness import unexpectedness
from modeling.interest.prose.groups import Figures, means, sums
from modeling.interest.prose.meaning import Meaning
from modeling.interest.prose.scenes import Scenes
from modeling.vectors.table import dots, unit

BEST_UNEXPECTEDNESS = 0.74  # sentences drawn at random from many stories come to 0.8
MEMORY = 15  # sentences; beside the whole of a long story, no sentence would seem new
RECENT_SENTENCES = 5
USUAL_CONTEXTUALITY, FEW_SENTENCES = 0.02, 20
RESTATED = 0.5  # the cosine from which a sentence begins to count as a restatement
FULL_SENTENCE = 5  # keywords; a fragment or a short line of speech says too little to be judged
RELATED = 0.2  # a last sentence with this cosine to its scene belongs to it by three quarters
SHORTFALL = 0.33  # an ordinary last sentence belongs by 1 - SHORTFALL / sqrt(sentences)


def flow(meaning: Meaning, scenes: Scenes, contextuality: Figures) -> dict[str, Figures]:
    stories, scene, count = meaning.stories, scenes.of_sentence, len(scenes)
    keywords = np.bincount(meaning.keywords.sentence, minlength=stories.sentences)
    fullness = np.minimum(keywords / FULL_SENTENCE, 1) ** 2

    excess = means(unexpectedness(meaning, MEMORY), scene, count) - BEST_UNEXPECTEDNESS
    lengths = np.log1p(np.bincount(stories.words.sentence, minlength=stories.sentences))
    follows = np.diff(stories.story, prepend=-1) == 0
    steps = np.where(follows, abs(np.diff(lengths, prepend=0)), np.nan)
    vectors, likest = unit(meaning.sentences), np.zeros(stories.sentences, np.float32)
    for back in range(1, RECENT_SENTENCES + 1):
        cosines = dots(vectors[back:], vectors[:-back])
        is_same_story = stories.story[back:] == stories.story[:-back]
        likest[back:] = np.maximum(likest[back:], cosines * is_same_story)

    last, sentences = scenes.last, scenes.last - scenes.first + 1
    rest = sums(vectors, np.arange(stories.sentences), scene, count) - vectors[last]
    usual = 1 - SHORTFALL / np.sqrt(sentences)
    belongs = np.tanh(dots(vectors[last], unit(rest)) / RELATED) - usual
    shortfall = np.tanh(np.nan_to_num(contextuality) / USUAL_CONTEXTUALITY) - 1
    return {
        "coherence": shortfall * sentences / (sentences + FEW_SENTENCES),
        "surprise": np.where(excess < 0, excess, -3 * excess * means(fullness, scene, count)),
        "rhythm": means(steps, scene, count),
        "progress": -means(np.maximum(likest - RESTATED, 0), scene, count),
        "ending": belongs * fullness[last] * (sentences > 2) / sentences,
    }
