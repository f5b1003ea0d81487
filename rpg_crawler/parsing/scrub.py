"""Takes forgotten members out of a page before anything parses or stores it.

A post of theirs leaves its slot behind, exactly as a post that the site hides.
"""

import re
from collections.abc import Iterator
from typing import Protocol

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rpg_crawler import layout
from rpg_crawler.layout import SOURCE, post_id
from rpg_crawler.parsing import elements, topic
from rpg_crawler.parsing.body import plain_text, quote_source, source_name
from rpg_crawler.parsing.elements import MEMBER_LINK, Member, member_of
from warehouse.members.forgotten import ForgetList
from warehouse.members.in_text import MAX_RUNS
from warehouse.members.labels import NAME_FIELD, SLUG
from warehouse.members.namesakes import spare_character
from warehouse.members.redact import masked
from warehouse.members.spans import MENTION

_WORDED_ATTRIBUTES = ("href", "src", "action", "alt", "title", "content", "value", "data-name")


class StoredSlugs(Protocol):
    """Under which slug the state has the author of a post, or the game master of a topic."""

    def author_slug(self, post: int) -> str | None: ...

    def master_slug(self, topic: int) -> str | None: ...


class Scrubber:
    def __init__(self, gone: ForgetList, stored: StoredSlugs) -> None:
        self.gone, self._stored = gone, stored
        # Whether a page showed one of them under a name that the list did not have.
        self.learnt_name = False
        self.posts_met: set[int] = set()

    def scrub(self, html: str, *, is_news: bool) -> str:
        """The page without them. A page that never had them comes back as it is.

        A page that is no news may show names that have changed hands since.
        """
        if not self.gone:
            return html
        elements.require_whole(html)
        tree = elements.tree_of(html)
        before = tree.html
        heading = layout.topic_link(elements.href(elements.required(tree, topic.HEADING)))
        number = heading.topic if heading else 0
        self._drop_posts(tree, number, is_news=is_news)
        if heading and heading.tab == "char":
            self._spare_characters(tree, post_id(number))
        self.gone.save()
        self._drop_references(tree, post_id(number))
        after = tree.html
        return html if after == before else after or ""

    def scrub_body(self, html: str, story_id: str) -> LexborNode | None:
        """A post's stored HTML without quotes and mentions of them, or None if it has none."""
        tree = elements.tree_of(f'<div class="post-content">{html}</div>')
        before = tree.html
        self._drop_references(tree, story_id)
        return None if tree.html == before else tree.css_first(".post-content")

    def scrub_text(self, text: str, topic_number: int) -> str:
        return masked(self.gone, post_id(topic_number), text) if self.gone else text

    def scrub_link(self, link: str) -> str:
        """A link to a topic, without a slug that names one of them."""
        slug = SLUG.search(link) if self.gone else None
        if slug is None:
            return link
        story, words = post_id(int(slug[1].removeprefix("/topics/"))), slug[0].split("-")[1:]
        phrases = (
            " ".join(words[start : start + length])
            for length in range(2, MAX_RUNS + 1)
            for start in range(len(words) - length + 1)
        )
        names_them = any(self.gone.has_name(phrase, story) for phrase in phrases)
        if names_them or masked(self.gone, story, slug[0]) != slug[0]:
            return link.replace(slug[0], slug[1])
        return link

    def _drop_posts(self, tree: LexborHTMLParser, number: int, *, is_news: bool) -> None:
        gone, story = self.gone, post_id(number)
        link = tree.css_first(topic.GAME_MASTER)
        master = member_of(link) if link else None
        posts = [(node, topic.post_number(node), _author(node)) for node in tree.css(topic.POST)]
        listed = [(gone.posts.get(post_id(post)), author) for _, post, author in posts]
        for tag, shown in [(gone.stories.get(story), master), *listed] if is_news else ():
            if tag and shown and shown.slug and not gone.is_shown_as(tag, shown):
                gone.show_as(tag, shown)
                self.learnt_name = True
        runner = gone.stories.get(story) or self._tag(master, self._stored.master_slug(number))
        if runner and link:
            gone.stories[story] = runner
            # A game's page must keep its game master's link. An empty one stands for nobody.
            link.attrs["href"], link.inner_html = "/users/", ""
        others = [] if runner else [master]
        for node, post, author in reversed(posts):
            by_name = (
                runner
                if topic.is_zeroth(node)
                else self._tag(author, self._stored.author_slug(post))
            )
            if tag := gone.posts.get(post_id(post)) or by_name or self._copied(node, post, author):
                gone.posts[post_id(post)] = tag
                self.posts_met.add(post)
                node.decompose()
            else:
                others.append(author)
        for name in {name for member in others if member and member.slug for name in member}:
            gone.note_stranger(SOURCE, name)

    def _tag(self, shown: Member | None, stored_slug: str | None) -> str | None:
        """The forgotten member of that name, unless the state knows the writer as someone else."""
        if shown is None or not shown.slug or stored_slug not in (None, shown.slug):
            return None
        return self.gone.member_shown_as(shown.name) or self.gone.member_shown_as(shown.slug)

    def _copied(self, node: LexborNode, post: int, author: Member | None) -> str | None:
        """A post that was forgotten in an import shows the name that they have on the site."""
        body = node.css_first(".post-content") if self.gone.holds("web id", str(post)) else None
        if not (author and body and self.gone.has_quote(f"{post_id(post)} {plain_text(body)[0]}")):
            return None
        self.gone.show_as(post_id(post), author)
        self.learnt_name = True
        return post_id(post)

    def _spare_characters(self, tree: LexborHTMLParser, story: str) -> None:
        for body in tree.css(".post-content"):
            if name := re.search(NAME_FIELD, plain_text(body)[0]):
                spare_character(
                    name[1], self.gone, story, is_their_story=story in self.gone.stories
                )

    def _drop_references(self, tree: LexborHTMLParser, story: str) -> None:
        # Inner quotes first, so that no node is touched after its parent has gone.
        quotes = tree.css(".post-content blockquote")
        for quote in reversed([quote for quote in quotes if self._quotes(quote, story)]):
            # An empty block keeps the lines before and after it apart.
            quote.replace_with(elements.required(LexborHTMLParser("<div></div>"), "div"))
        for link in tree.css('a[href*="/users/"]'):
            slug = elements.href(link).partition("/users/")[2].partition("/")[0]
            if any(self.gone.has_name(name, story) for name in (slug, elements.words(link))):
                link.replace_with(MENTION)
        for node in _text_nodes(tree):
            text = node.text_content or ""
            if (redacted := masked(self.gone, story, text)) != text:
                node.replace_with(redacted)
        for name in _WORDED_ATTRIBUTES:
            for node in tree.css(f"[{name}]"):
                given = node.attrs.get(name) or ""
                value = self.scrub_link(given)
                # The site's own paths must stay as they are, or the page could not be read.
                value = value if value.startswith("/") else masked(self.gone, story, value)
                if value != given:
                    node.attrs[name] = value

    def _quotes(self, quote: LexborNode, story: str) -> bool:
        source = quote_source(quote)
        names = [source_name(source)] if source else []
        names += (
            [name for link in source.css(MEMBER_LINK) for name in member_of(link)] if source else []
        )
        text = plain_text(quote)[0]
        return self.gone.has_quote(text) or any(
            self.gone.has_name(name, story) or self.gone.has_quote(text, name, story)
            for name in names
        )


def _author(post: LexborNode) -> Member | None:
    link = post.css_first(topic.AUTHOR)
    return member_of(link) if link else None


def _text_nodes(tree: LexborHTMLParser) -> Iterator[LexborNode]:
    root = tree.root
    nodes = (
        [node for node in root.traverse(include_text=True) if node.tag == "-text"] if root else []
    )
    return (node for node in nodes if (node.text_content or "").strip())
