"""Takes into the state the archived pages that it does not know."""

from contextlib import suppress

from rpg_crawler import layout
from rpg_crawler.faults import BadPage
from rpg_crawler.layout import PageKey
from rpg_crawler.parsing.topic import TopicPage
from rpg_crawler.settings import origin_of
from rpg_crawler.store.archive import Place
from rpg_crawler.store.local_copy import LocalCopy
from rpg_crawler.store.mirror import page_digest, post_digest
from rpg_crawler.store.state import ONE_PAGE

_LATEST_NEWS = """SELECT max(at) FROM (SELECT max(read_at) AS at FROM pages
    UNION SELECT max(changed_at) FROM posts UNION SELECT max(changed_at) FROM topics)"""


def check_archive(copy: LocalCopy, *, knows_site: bool) -> bool:
    """Whether any of the unknown pages is older than the state, unlike those that a kill leaves."""
    state, unknown = copy.state, copy.archive.take_stock()
    if not unknown:
        return False
    if not knows_site:
        state.set("first_site", state.get("first_site") or origin_of(unknown[0][1]))
        state.set("site", origin_of(unknown[-1][1]))
    latest_news = state.value(_LATEST_NEWS) or 0
    pages = [(link, place, at) for place, url, at in unknown if (link := layout.topic_link(url))]
    earlier = {_key(link): place for link, place, at in pages if at <= latest_news}
    for key, place in earlier.items():
        with suppress(BadPage):
            _point_at(copy, key, place)
    for link, place, at in pages:
        if at > latest_news:
            copy.mirror.recover_topic(link.topic, link.root)
            copy.frontier.ensure_pages(*_key(link))
            with suppress(BadPage):
                copy.take(_key(link), copy.archive.read(*place), stored=place)
            # Their texts are read back a batch at a time, when they are published.
            copy.counts["repaired"] += len(copy.take_items())
    return bool(earlier) or not knows_site


def _key(link: layout.TopicLink) -> PageKey:
    return PageKey(link.topic, link.tab or "ooc", link.page)


def _point_at(copy: LocalCopy, key: PageKey, place: Place) -> None:
    """Make a page's last copy its current one, if it shows what the state knows."""
    state, topic = copy.state, copy.mirror.topic(key.topic)
    known = state.run(f"SELECT * FROM pages WHERE {ONE_PAGE}", key).fetchone()
    if not topic or topic["removed_at"] or not known or known["file"]:
        return
    capture = copy.archive.read(*place)
    page = copy.parse(capture)
    digest = page_digest(page)
    if known["digest"] is None and page.key == key and _agrees(copy, page):
        state.run(
            f"UPDATE pages SET due = 0, digest = ?, slots = ?, read_at = ? WHERE {ONE_PAGE}",
            (digest, page.slots, capture.at, *key),
        )
        if not topic["is_game"] or page.flaw():
            state.run(f"UPDATE pages SET due = 1 WHERE {ONE_PAGE}", key)
        for post in page.posts:
            if post.author:
                copy.mirror.members.restore_name(post.id, post.author)
    elif known["digest"] != digest:
        return
    state.run(f"UPDATE pages SET file = ?, offset = ? WHERE {ONE_PAGE}", (*place, *key))


def _agrees(copy: LocalCopy, page: TopicPage) -> bool:
    visible = f"{ONE_PAGE} AND removed_at IS NULL AND NOT forgotten"
    known = copy.state.run(f"SELECT id, digest FROM posts WHERE {visible}", page.key)
    return dict(known.fetchall()) == {post.id: post_digest(post) for post in page.posts}
