from datetime import UTC
from zoneinfo import ZoneInfo

import pytest
from selectolax.lexbor import LexborHTMLParser

from rpg_crawler.layout import SLOT_END, SLOTS_START
from rpg_crawler.parsing.body import plain_text
from rpg_crawler.parsing.topic import parse_topic_page
from rpg_crawler.sample.bbcode import render


def read(html, kind="post-body-html"):
    body = LexborHTMLParser(f'<div class="{kind} post-content">{html}</div>').css_first("div")
    text, spans = plain_text(body)
    return text, [(s["kind"], text[s["start"] : s["end"]], s["member"]) for s in spans]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<div>Title</div>Next<br><br><br><br> Last ", "Title\nNext\n\nLast"),
        ('Name<img src="/smilies/Nat.gif">alia<img src="x.png">', "Name:Natalia"),
        (
            "<table><tr><th>Age</th><td>3</td></tr><tr><td>A</td><td>B</td></tr></table>",
            "Age\t3\nA\tB",
        ),
        ("<p>One\nline</p><p>Two<script>x</script></p>", "One line\n\nTwo"),
        ('<div style="white-space:pre-wrap;">One\nTwo</div>', "One\nTwo"),
        (
            render("[hider=Past]Born [b]poor[/b].[hider]Deep[/hider][/hider]"),
            "Past\nBorn poor.\nHider\nDeep",
        ),
        (render("[b]never closed <i> & so on"), "[b]never closed <i> & so on"),
    ],
)
def test_plain_text(html, text):
    assert read(html)[0] == text


def test_markdown_from_before_2015():
    source = "**Name:** Zora\n1. Age\n\n*Well,* she thought. 2 * 3 &lt;b&gt;"
    assert read(source, "post-body")[0] == "Name: Zora\n1. Age\n\nWell, she thought. 2 * 3 <b>"


def test_spans_count_code_points_and_nest():
    text = (
        "🐉 [@Bo] said[quote=@Ash Lark]\n[quote=A poet]Old.[/quote] New. [/quote][quote][/quote]End"
    )
    assert read(render(text)) == (
        "🐉 @Bo said\nOld.\nNew.\nEnd",
        [("mention", "@Bo", "Bo"), ("quote", "Old.\nNew.", "Ash Lark"), ("quote", "Old.", None)],
    )
    old = "<blockquote><cite>Ash Lark said:</cite><br>Hello.</blockquote>"
    assert read(old) == ("Hello.", [("quote", "Hello.", "Ash Lark")])


def test_an_unclosed_element_does_not_swallow_the_next_post(forum):
    html = forum.respond("/topics/1-game-1/ooc").body.replace("post 1004.", "post <div><div><div>x")
    assert [post.text for post in parse_topic_page(html, UTC).posts] == [
        "Words of post\nx",
        "Words of post 1005.",
    ]


def test_positions_count_hidden_slots_or_failing_that_keep_the_order(forum):
    forum.board.hide_post(1027)
    html = forum.respond("/topics/1-game-1/ic?page=2").body
    assert [post.position for post in parse_topic_page(html, UTC).posts] == [20, 22]
    minified = parse_topic_page(html.replace(SLOT_END, "").replace(SLOTS_START, ""), UTC)
    assert [post.position for post in minified.posts] == [20, 21]
    assert minified.shortfall() is None


def test_dates_are_read_in_the_site_s_zone(forum):
    html = forum.respond("/topics/1-game-1/ooc").body
    utc, chicago = (parse_topic_page(html, z).posts[0] for z in (UTC, ZoneInfo("America/Chicago")))
    assert utc.posted_at == forum.board.posts[1004].posted_at.timestamp()
    assert chicago.posted_at - utc.posted_at == 6 * 3600


def test_a_smilie_in_a_hider_s_title_leaves_the_title_alone(forum):
    title = 'Name<img src="/smilies/Nat.gif">alia<img src="/smilies/Rock.gif">e Rose'
    hider = f'<div><button data-name="{title}">{title} [+]</button></div>'
    html = forum.respond("/topics/1-game-1/ooc").body.replace("Words of post 1004.", hider)
    assert parse_topic_page(html, UTC).posts[0].text == "Name:Natalia:Rocke Rose"
