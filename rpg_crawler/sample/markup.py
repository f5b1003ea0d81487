"""The sample forum's pages: our own markup, with the hooks that the real site's pages have."""

from collections.abc import Iterable
from datetime import datetime
from html import escape

from rpg_crawler import layout
from rpg_crawler.layout import INDEX_PATH, SLOT_END, SLOTS_PER_PAGE, SLOTS_START, PageKey
from rpg_crawler.sample import bbcode
from rpg_crawler.sample.board import OFF_TOPIC_FORUM, BoardMember, BoardPost, Topic, slug

FORUMS = {
    3: "The Commons",
    4: "The Long Table",
    5: "The Library",
    6: "The Ring",
    7: "Two by Two",
    39: "Dice and Paper",
    42: "Kingdoms",
    OFF_TOPIC_FORUM: "The Back Room",
}
_TAB_ORDER = ("ic", "ooc", "char")
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"
_STYLE = (
    "body{font:16px/1.5 sans-serif;max-width:50em;margin:auto;padding:1em}"
    "li{display:inline-block;margin-right:1em}ul,ol{padding:0}.bb-b{font-weight:bold}"
    ".bb-i{font-style:italic}.post,.list-group>div{border-top:1px solid #bbb;padding:.7em 0}"
)


def forum_path(forum: int) -> str:
    return f"/forums/{forum}-{slug(FORUMS[forum])}"


def home_page(topics: dict[int, list[Topic]]) -> str:
    items = (
        f'<div class="forum-item"><h3 class="forum-item-title">{_forum_link(forum)}</h3>'
        f"<small>{len(held):,} Topics, {sum(map(_total, held)):,} Posts</small></div>"
        for forum, held in topics.items()
    )
    return _page("Forums", "".join(items))


def forum_page(forum: int, topics: Iterable[Topic], page: int, last: int) -> str:
    items = (
        f'<div class="topic-item"><h3><a class="topic-title-link" href="{topic.root}">'
        f"{escape(topic.title)}</a></h3>{_starter(topic)}"
        f'<div class="col-sm-2"><span class="text-muted">{_total(topic):,} Posts</span></div>'
        f"{_latest('post', topic.latest(*layout.TABS))}</div>"
        for topic in topics
    )
    return _listing(FORUMS[forum], _pager(forum_path(forum), page, last), items)


def index_page(topics: list[Topic]) -> str:
    items = []
    for topic in topics:
        counts = ", ".join(
            f'{topic.count(tab):,} <a href="{topic.root}/{tab}">{tab}</a>' for tab in _TAB_ORDER
        )
        items.append(
            f'<div class="topic-panel"><h3 class="topic-panel-title"><a href="{topic.root}">'
            f'{escape(topic.title)}</a></h3><div class="first-page-links">{counts}</div>'
            f"{_starter(topic)}{''.join(_latest(t, topic.latest(t)) for t in _TAB_ORDER)}</div>"
        )
    following = f"{INDEX_PATH}?beforeId={topics[-1].id}" if topics else ""
    pager = f'<ul class="pager"><li><a rel="next" href="{following}">Older games</a></li></ul>'
    return _listing("All games", pager, items)


def topic_page(topic: Topic, key: PageKey, viewers: int) -> str:
    start = (key.page - 1) * SLOTS_PER_PAGE
    slots = topic.slots[key.tab][start : start + SLOTS_PER_PAGE]
    zeroth = topic.zeroth.get(key.tab) if key.page == 1 else None
    pager = _pager(f"{topic.root}/{key.tab}", key.page, layout.page_count(topic.count(key.tab)))
    body = [
        f'<ol class="breadcrumb"><li>{_forum_link(topic.forum)}</li></ol>',
        f'<p class="viewers">{viewers} reading now</p>',
        _topic_header(topic, key) + pager,
        f'<ul class="topic-tabs">{_tab_links(topic)}</ul>',
        _post(zeroth, is_zeroth=True) if zeroth else "",
        SLOTS_START,
        *(_post(post) + SLOT_END for post in slots if not post.deleted),
        pager,
    ]
    return _page(topic.title, "\n".join(body))


def _page(title: str, body: str) -> str:
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head><body><nav>"
        f'<a href="/">Sample forum</a> <a href="{INDEX_PATH}">All games</a></nav>\n'
        f"{body}\n</body></html>\n"
    )


def _listing(title: str, pager: str, items: Iterable[str]) -> str:
    heading = f'<ul class="forum-tabs"><li>{title}</li></ul>'
    return _page(title, f'{heading}{pager}<div class="list-group">{"".join(items)}</div>')


def _pager(path: str, page: int, last: int) -> str:
    if last == 1:
        return ""
    # As on the real site, the last page too has a link to the next one, which is itself.
    state = ' class="disabled"' if page == last else ""
    return (
        f'<ul class="pager"><li><a rel="first" href="{path}">First</a></li>'
        f'<li{state}><a rel="next" href="{path}?page={min(page + 1, last)}">Next</a></li>'
        f'<li{state}><a rel="last" href="{path}?page={last}">Last</a></li></ul>'
    )


def _topic_header(topic: Topic, key: PageKey) -> str:
    label = f'<span class="post-type-label">[{key.tab.upper()}]</span>' if topic.is_game else ""
    number = f"<small>Page {key.page}</small>" if key.page > 1 else ""
    tags = "".join(
        f'<li data-toggle="tag"><span class="label">{escape(tag)}</span></li>' for tag in topic.tags
    )
    master = f'<p><span class="label-primary">GM</span> {_member(topic.game_master)}</p>'
    return (
        f'<div class="topic-page-header"><h2 class="topic-heading"><a href="{topic.root}">{label} '
        f"{escape(topic.title)} {number}</a></h2><ul>{tags}</ul>{master * topic.is_game}</div>"
    )


def _tab_links(topic: Topic) -> str:
    # As on the real site, the forum decides on these links, whatever tabs the topic has.
    if topic.forum not in layout.ROLEPLAY_FORUMS:
        return f'<li><a href="{topic.root}">Posts</a></li>'
    return "".join(
        f'<li><a id="{tab}-tab-link" href="{topic.root}/{tab}">{tab} '
        f'<span class="badge">{topic.count(tab):,}</span></a></li>'
        for tab in _TAB_ORDER
    )


def _post(post: BoardPost, *, is_zeroth: bool = False) -> str:
    if post.hidden:
        return ""
    edited = f", edited {_date(post.edited_at)}" if post.edited_at else ""
    return (
        f'<div class="post{" zeroth-post" * is_zeroth}" id="post-{post.id}">'
        f'<div class="panel-heading">{"" if is_zeroth else _member(post.author)} '
        f'{_date(post.posted_at)}{edited} <a href="/posts/{post.id}">#</a></div>'
        f'<div class="post-body-html post-content">{bbcode.render(post.text)}</div>'
        f"{_ratings(post)}</div>"
    )


def _ratings(post: BoardPost) -> str:
    if not post.ratings:
        return ""
    counts = " ".join(f"{len(given)}x {kind.title()}" for kind, given in post.ratings.items())
    raters = "".join(
        f"<div>{' '.join(map(_member, given))}</div>" for given in post.ratings.values()
    )
    listed = f'<div hidden class="rater-list">{raters}</div>'
    return f'<div class="post-rating-list">{counts} {listed}</div>'


def _date(at: datetime) -> str:
    month = _MONTHS[3 * at.month - 3 : 3 * at.month]
    return f'<abbr class="ago" title="{at.day} {month} {at.year} {at.hour}:{at:%M}">{at:%F}</abbr>'


def _member(member: BoardMember) -> str:
    return f'<a href="/users/{member.slug}">{escape(member.name)}</a>'


def _starter(topic: Topic) -> str:
    return f'<p class="list-group-item-text">Started by {_member(topic.game_master)}</p>'


def _latest(kind: str, post: BoardPost | None) -> str:
    if post is None:
        return ""
    button = f'<a class="latest-post-btn" href="/posts/{post.id}">latest {kind}</a>'
    return f'<div class="latest-{kind}">{button} by {_member(post.author)}</div>'


def _forum_link(forum: int) -> str:
    return f'<a href="{forum_path(forum)}">{FORUMS[forum]}</a>'


def _total(topic: Topic) -> int:
    return sum(map(topic.count, layout.TABS))
