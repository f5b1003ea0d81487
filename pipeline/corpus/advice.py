"""Why a release keeps little or nothing, and what would help."""

from collections.abc import Mapping

from pipeline.corpus.reasons import Reason

# The paper kept 5.8% of its story words.
LITTLE = 0.02
# A reason is worth naming if it dropped this share of the sentences that could have been actions.
NOTABLE = 0.15

_WOULD_HELP = {
    Reason.NO_CHARACTER: (
        "are by writers for whom no character was found. Name the characters in an import's "
        "`character` column, or with `rpg correct --post POST_ID --character NAME`. The rules "
        "read only English."
    ),
    Reason.NO_LEADING_NAME: (
        "do not start with the character's name, as the paper's rule demands. `rpg build "
        '--action-rule subject` also keeps those that start with a pronoun, "I" or a clause.'
    ),
    Reason.NARRATION: (
        "are not about their writer's character. If it goes by another name, add that with "
        "`rpg correct CHARACTER_ID --alias NAME`."
    ),
    Reason.OTHER_CHARACTER: (
        "are about another writer's character. `rpg correct --post POST_ID --character NAME` "
        "says whom a writer plays."
    ),
    Reason.SPEECH: "are speech, which is no action. The `segments` table has it, by speaker.",
    Reason.OUT_OF_CHARACTER: "are out of character. If they are story, import them as the tab ic.",
    Reason.TOO_SHORT: "belong to texts that are too short. Lower `min_tokens` under [corpus].",
}


def why_so_little(
    story_posts: int, story_words: int, action_tokens: int, *, dropped: Mapping[str, int]
) -> list[str]:
    """Sentences for the user, or none if enough was kept. `dropped` counts sentences by reason."""
    if not story_posts:
        return [
            "No post is in the story tab, so there are no actions. Import the posts that tell the "
            "story with the tab ic, for instance with `--set tab=ic`."
        ]
    if action_tokens > LITTLE * story_words:
        return []
    counts = {reason: dropped.get(reason, 0) for reason in _WOULD_HELP}
    total = max(sum(counts.values()), 1)
    return [
        f"Only {action_tokens:,} of {story_words:,} story words were kept as actions.",
        *(
            f"{count:,} sentences {_WOULD_HELP[reason]}"
            for reason, count in sorted(counts.items(), key=lambda item: -item[1])
            if count >= NOTABLE * total
        ),
        "`rpg show STORY` gives the reason for each sentence.",
    ]
