"""What the score can be made of. `wording` and `flow` work each feature out for every scene."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Feature:
    meaning: str
    high: str  # what a high value is called in an explanation
    low: str


FEATURES = {
    "vocabulary": Feature(
        "Distinct names and keywords in any 300 words.",
        "a wide vocabulary",
        "few distinct words",
    ),
    "phrasing": Feature(
        "Distinct function words in any 300 words.", "varied phrasing", "little variety of phrasing"
    ),
    "productivity": Feature(
        "Distinct words in any 20.", "words that are seldom repeated", "words repeated at once"
    ),
    "specificity": Feature(
        "How rare the keywords are in English, with little gain beyond ordinary fiction.",
        "specific words",
        "very general words",
    ),
    "threads": Feature(
        "The share of keywords that take up an uncommon one from 40 to 300 words before.",
        "details that are taken up again",
        "details that lead nowhere",
    ),
    "rhythm": Feature(
        "How much neighbouring sentences differ in length.",
        "sentences of varied length",
        "sentences all of one length",
    ),
    "surprise": Feature(
        "Rises with unexpectedness, and falls once the sentences no longer hang together.",
        "unexpected turns",
        "sentences that are predictable or unconnected",
    ),
    "progress": Feature(
        "How little each sentence restates one of the five before it.",
        "sentences that add something new",
        "sentences that restate each other",
    ),
    "coherence": Feature(
        "Whether neighbouring sentences belong together, trusted less in a short scene.",
        "sentences that follow from each other",
        "sentences that do not follow from each other",
    ),
    "ending": Feature(
        "Whether a scene's last sentence belongs to it, by how much of the scene it is.",
        "an ending that follows from the rest",
        "an ending unconnected to the rest",
    ),
    "foreshadowing": Feature(
        "The strength of the story's best pair.",
        "a set-up that pays off",
        "no set-up that pays off",
    ),
}
# These multiply the score, so that gibberish and repetition cannot be made up for.
FACTORS = {
    "fluency": Feature(
        "Near 1 for prose; a half when 14% of the words are in error, or only 15% function words.",
        "",
        "broken grammar",
    ),
    "originality": Feature(
        "The share of words outside a run of five that also stands in the 1,000 words before.",
        "",
        "repeated passages",
    ),
}
