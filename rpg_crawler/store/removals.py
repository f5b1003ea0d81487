"""Removes what a run found missing, all at once and only if the amount is plausible."""

from collections import Counter

from rpg_crawler.faults import Halt
from rpg_crawler.store.state import State

# So few posts may go whatever share of a small crawl they are.
_ALWAYS_PLAUSIBLE = 10


def miss_topic(state: State, topic: int) -> None:
    state.run("UPDATE topics SET missing = 1 WHERE id = ? AND removed_at IS NULL", (topic,))
    state.run("UPDATE pages SET due = 0, failed = 0 WHERE topic = ?", (topic,))
    state.run(
        "UPDATE posts SET missing = 1 WHERE topic = ? AND removed_at IS NULL AND NOT forgotten",
        (topic,),
    )


def visible_posts(state: State) -> int:
    """One without a digest is forgotten, or its text was lost and has yet to be fetched again."""
    return int(state.value("SELECT count(digest) FROM posts WHERE removed_at IS NULL"))


def require_plausible(state: State, max_share: float) -> None:
    """Halt if too much is missing. It is then looked for again in the next run."""
    missing = state.value("SELECT count(digest) FROM posts WHERE missing")
    if missing <= _ALWAYS_PLAUSIBLE or missing <= max_share * (visible := visible_posts(state)):
        return
    state.run(
        "UPDATE pages SET due = 1 "
        "WHERE (topic, tab, page) IN (SELECT topic, tab, page FROM posts WHERE missing)"
    )
    state.run("UPDATE posts SET missing = 0 WHERE missing")
    state.run("UPDATE topics SET missing = 0 WHERE missing")
    raise Halt(
        f"This run would remove {missing:,} of {visible:,} posts or more, which is over "
        f"{max_share:.0%}, so it stopped and removed nothing. Look at the site. If the posts are "
        "really gone, crawl again with --max-removed 1."
    )


def apply(state: State, counts: Counter[str], now: float) -> None:
    removal = (
        "SET missing = 0, removed_at = ?1, changed_at = ?1, dirty = max(dirty, 1) WHERE missing"
    )
    counts["removed_topics"] += state.value("SELECT count(*) FROM topics WHERE missing AND is_game")
    state.run(f"UPDATE topics {removal}", (now,))
    counts["removed"] += state.run(f"UPDATE posts {removal}", (now,)).rowcount
