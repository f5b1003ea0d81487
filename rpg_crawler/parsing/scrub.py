"""Takes forgotten members out of a page before anything parses or stores it.

A post of theirs leaves its slot behind, exactly as a post that the site hides.
"""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from rpg_crawler import layout
from rpg_crawler.layout import post_id
from rpg_crawler.parsing import elements, topic
from rpg_crawler.parsing.body import plain_text, quote_source, source_name
from rpg_crawler.parsing.elements import MEMBER_LINK, Member, member_of
from warehouse.members.forgotten import ForgetList
from warehouse.members.redact import redact
from warehouse.members.spans import MENTION


class Scrubber:
    def __init__(self, gone: ForgetList) -> None:
        self.gone = gone
        # Whether a page showed one of them under a name that the list did not have.
        self.learnt_name = False
        self.posts_met: set[int] = set()

    def scrub(self, html: str) -> str:
        """The page without them. A page that never had them comes back as it is."""
        if not self.gone:
            return html
        elements.require_whole(html)
        tree = elements.tree_of(html)
        before = tree.html
        self._drop_posts(tree)
        self._drop_references(tree)
        after = tree.html
        return html if after == before else after or ""

    def scrub_body(self, html: str) -> LexborNode | None:
        """A post's stored HTML without quotes and mentions of them, or None if it has none."""
        tree = elements.tree_of(f'<div class="post-content">{html}</div>')
        before = tree.html
        self._drop_references(tree)
        return None if tree.html == before else tree.css_first(".post-content")

    def scrub_text(self, text: str) -> str:
        return redact(text, [], self.gone)[0] if self.gone else text

    def _drop_posts(self, tree: LexborHTMLParser) -> None:
        heading = layout.topic_link(elements.href(elements.required(tree, topic.HEADING)))
        story = post_id(heading.topic if heading else 0)
        link = tree.css_first(topic.GAME_MASTER)
        master = member_of(link) if link else None
        posts = [(node, topic.post_number(node), _author(node)) for node in tree.css(topic.POST)]
        if master and master.slug and self.gone.runs(story):
            self._learn(master)
        for _, number, author in posts:
            if author and self.gone.has_post(post_id(number)):
                self._learn(author)
        runs_it = self.gone.runs(story) or self._is_gone(master)
        dropped = []
        for node, number, author in reversed(posts):
            is_theirs = runs_it if topic.is_zeroth(node) else self._is_gone(author)
            if is_theirs or self.gone.has_post(post_id(number)):
                dropped.append(number)
                node.decompose()
        self.posts_met.update(dropped)
        self.gone.add(posts=map(post_id, dropped), stories=[story] * runs_it)

    def _drop_references(self, tree: LexborHTMLParser) -> None:
        # Inner quotes first, so that no node is touched after its parent has gone.
        doomed = [quote for quote in tree.css(".post-content blockquote") if self._quotes(quote)]
        for quote in reversed(doomed):
            # An empty block keeps the lines before and after it apart.
            quote.replace_with(elements.required(LexborHTMLParser("<div></div>"), "div"))
        for link in tree.css('a[href*="/users/"]'):
            if self._is_gone(member_of(link)) or self._is_gone_profile(link):
                self._mask(link)
        for node in _text_nodes(tree):
            # The final dot keeps `redact` from trimming a space that the next node needs.
            text = f"{node.text_content}."
            if (redacted := self.scrub_text(text)) != text:
                node.replace_with(redacted[:-1])
        for node in tree.css("[data-name]"):
            if (title := node.attrs.get("data-name")) and self.scrub_text(title) != title:
                del node.attrs["data-name"]

    def _quotes(self, quote: LexborNode) -> bool:
        if source := quote_source(quote):
            linked = (member_of(link) for link in source.css(MEMBER_LINK))
            if self.gone.has_name(source_name(source)) or any(map(self._is_gone, linked)):
                return True
        return self.gone.has_quote(plain_text(quote)[0])

    def _learn(self, member: Member) -> None:
        if not all(map(self.gone.has_name, member)):
            self.gone.add(names=member)
            self.learnt_name = True

    def _is_gone(self, member: Member | None) -> bool:
        return member is not None and any(map(self.gone.has_name, member))

    def _is_gone_profile(self, link: LexborNode) -> bool:
        return self.gone.has_name(elements.href(link).partition("/users/")[2].partition("/")[0])

    def _mask(self, link: LexborNode) -> None:
        label = link.prev
        while label is not None and label.tag == "-text":
            label = label.prev
        if label is not None and "label-primary" in (label.attributes.get("class") or ""):
            # A game's page must keep its game master's link. An empty one stands for nobody.
            link.attrs["href"] = "/users/"
            link.inner_html = ""
        else:
            link.replace_with(MENTION)


def _author(post: LexborNode) -> Member | None:
    link = post.css_first(topic.AUTHOR)
    return member_of(link) if link else None


def _text_nodes(tree: LexborHTMLParser) -> Iterator[LexborNode]:
    root = tree.root
    nodes = (
        [node for node in root.traverse(include_text=True) if node.tag == "-text"] if root else []
    )
    return (node for node in nodes if (node.text_content or "").strip())
