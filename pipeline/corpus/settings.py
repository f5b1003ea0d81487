"""What a user may change about the corpus."""

from pydantic import Field

from pipeline.corpus.reasons import MIN_TOKENS, PERSONALITY_WORDS, PRONOUNS, ActionRule
from warehouse.settings import Section


class CorpusSettings(Section):
    """The sentence filters and the copy check."""

    action_rule: ActionRule = Field(
        default="paper",
        description="paper keeps the sentences that start with the character's name; subject "
        "keeps all narration that has the character for its subject.",
    )
    personality_words: list[str] = Field(
        default=list(PERSONALITY_WORDS),
        description="A sheet's sentence is kept if it has one of these words, in any inflection.",
    )
    pronouns: list[str] = Field(
        default=list(PRONOUNS),
        description="A sheet's sentence is kept if it has one of these pronouns.",
    )
    min_tokens: int = Field(
        default=MIN_TOKENS,
        ge=1,
        description="Actions and descriptions with fewer tokens are dropped.",
    )
    copy_similarity: float = Field(
        default=0.7,
        gt=0,
        le=1,
        description="A training text that shares this part of its word triples with a dev or test "
        "text is dropped as a copy.",
    )
    dev_share: float | None = Field(
        default=None,
        gt=0,
        lt=0.5,
        description="The share of stories that is dealt to dev. By default it is the paper's "
        "1.4%, and up to 12% of a small corpus. Only new stories are dealt.",
    )
    test_share: float | None = Field(
        default=None,
        gt=0,
        le=0.5,
        description="The share of stories that is dealt to test. By default it is the paper's "
        "6.9%, and up to 20% of a small corpus. Only new stories are dealt.",
    )
