import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.importers import import_files
from pipeline.importers.markup import with_plain_text
from tests.releases import add, build
from warehouse import open_release, raw
from warehouse.errors import InputError

ASH = ("quote", "It fell.", "Lady Ash")


def convert(source, markup="auto"):
    rows = pl.DataFrame({"text": [source], "origin": "a.csv, line", "line": 1})
    text, spans = with_plain_text(rows, markup).select("text", "spans").row(0)
    return text, [(s["kind"], text[s["start"] : s["end"]], s["member"]) for s in spans]


@pytest.mark.parametrize(
    "source",
    [
        "[quote=Lady Ash]It fell.[/quote]",
        "[quote=@Lady Ash]It fell.[/quote]",
        "[QUOTE=Lady Ash;5120]It fell.[/QUOTE]",
        "[QUOTE=Lady Ash;n5120]It fell.[/QUOTE]",
        '[QUOTE="Lady Ash, post: 31, member: 5120"]It fell.[/QUOTE]',
        '[quote="Lady Ash" post_id=31 time=1400000000 user_id=5120]It fell.[/quote]',
        "[quote='Lady Ash' pid='31' dateline='1400000000']It fell.[/quote]",
        '[quote="Lady Ash":3kq9x1ab]It fell.[/quote:3kq9x1ab]',
        "[quote=&quot;Lady Ash&quot;:3kq9x1ab]It fell.[/quote:3kq9x1ab]",
        "[quote author=Lady Ash link=topic=4.msg31#msg31 date=1400000000]It fell.[/quote]<br />",
        "[quote name='Lady Ash' timestamp='1400000000' post='31']It fell.[/quote]",
        '[quote="[url=https://example.org/t?a=4]Lady Ash[/url]"]It fell.[/quote]',
        "[quote=[b]Lady Ash[/b]]It fell.[/quote]",
        '<r><QUOTE author="Lady Ash"><s>[quote="Lady Ash"]</s>It fell.<e>[/quote]</e></QUOTE>',
        '<r><QUOTE author="Lady Ash">It fell.</QUOTE>',
        "<blockquote><div><cite>Lady Ash wrote:</cite>It fell.</div></blockquote>",
        '<blockquote><div><cite><a href="./memberlist.php?mode=viewprofile&amp;u=2">Lady Ash</a> '
        'wrote: <a href="#p1">↑</a><span>Mon 9:05</span></cite>It fell.</div></blockquote>',
        '<blockquote data-quote="Lady Ash"><div class="bbCodeBlock-title"><a>Lady Ash said:</a>'
        '</div>\n\t<div>It fell.</div><div class="bbCodeBlock-expandLink">Click</div></blockquote>',
        '<div class="bbcode_quote"><div><div class="bbcode_postedby">Originally posted by <b>Lady '
        'Ash</b> <a>View Post</a></div><div class="message">It fell.</div></div></div>',
        '<div class="quoteheader"><a>Quote from: Lady Ash on May 1, 2014, 09:05:00 PM</a></div>'
        "<blockquote>It fell.</blockquote>",
        '<blockquote data-ipsquote-username="Lady Ash"><div class="ipsQuote_citation">1 hour ago, '
        "Lady Ash said:</div><div><p>It fell.</p></div></blockquote>",
        '<aside class="quote" data-username="Lady Ash"><div class="title">Lady Ash:</div>'
        "<blockquote><p>It fell.</p></blockquote></aside>",
        "<blockquote><cite><span>(01-05-2014)</span>Lady Ash Wrote:</cite>It fell.</blockquote>",
    ],
)
def test_every_forums_quotation_names_its_member(source):
    end = "</r>" * source.startswith("<r>")
    assert convert(f"{source}Mira ran.{end}") == ("It fell.\nMira ran.", [ASH])


@pytest.mark.parametrize(
    ("source", "shown", "member"),
    [
        ("[@Lady Ash]", "@Lady Ash", "Lady Ash"),
        ("[USER=5120]@Lady Ash[/USER]", "@Lady Ash", "Lady Ash"),
        ("[MENTION=5120]Lady Ash[/MENTION]", "Lady Ash", "Lady Ash"),
        ("[member='Lady Ash']", "@Lady Ash", "Lady Ash"),
        ('@[USER="5120"]ash_2024[/USER]', "@ash_2024", "ash_2024"),
        ("[USER=5120]", "@member", None),
        ("[url=https://example.org/users/lady-ash]Lady Ash[/url]", "Lady Ash", "Lady Ash"),
        ('<a href="/members/lady-ash.5120/">Lady Ash</a>', "Lady Ash", "Lady Ash"),
        ('<a class="mention" href="/x">@ash</a>', "@ash", "ash"),
    ],
)
def test_a_mention_leaves_a_span_and_no_id(source, shown, member):
    assert convert(f"Hi {source}!") == (f"Hi {shown}!", [("mention", shown, member)])


@pytest.mark.parametrize(
    ("source", "text", "spans"),
    [
        ("[b:3kq9x1ab]A[/b:3kq9x1ab] [color=#f00:3kq9x1ab]b[/color:3kq9x1ab]", "A b", []),
        ("[list:1abcd][*:1abcd]A[/*:m:1abcd][*:1abcd]B[/*:m:1abcd][/list:u:1abcd]", "A\nB", []),
        ("[ATTACH=CONFIG]88[/ATTACH][MEDIA=youtube]x_1[/MEDIA][imgur]9[/imgur]A", "A", []),
        ("[attachment=12][spotify]4uLU6hMC[/spotify]A [neon]R2[/neon]", "A R2", []),
        ("didn&amp;#39;t &amp;amp; &lt;@123&gt; &amp;x1;", "didn't & @member &x1;", []),
        ("A[spoiler=T]\nB[/spoiler]", "A\nT\n\nB", [("spoiler", "T\n\nB", None)]),
        ("[neon=blue]A[/neon] [i]b[/i] [i]", "A b [i]", [("emphasis", "b", None)]),
        ("[ooc]Back soon.[/ooc] [b]A[/b]", "[ooc]Back soon.[/ooc] A", []),
        ('A[SPOILER="Dice"]12[/SPOILER]', "A\nDice\n12", [("spoiler", "Dice\n12", None)]),
        ("didn&#39;t &amp; won&rsquo;t&nbsp;R&D; ?a&copy=1", "didn't & won’t R&D; ?a&copy=1", []),
        ("<t>A.<br/>\nB &lt;c&gt;.</t>", "A.\nB <c>.", []),
        ("<p>A\nb.</p><p>C<script>x</script></p>", "A b.\n\nC", []),
        ("<b>A</b> <I hear you>\nB<br>\nC", "A <I hear you>\nB\nC", []),
        ("<details><summary>T</summary>A</details>", "T\nA", [("spoiler", "T\nA", None)]),
        ("<@!100000000000000001> <:grin:12> <#13> <t:14:R>", "@member :grin: #channel", []),
        ("**Zoë** *ran* [off](https://example.org)", "Zoë ran off", [("emphasis", "ran", None)]),
    ],
)
def test_markup_is_known_by_its_signs(source, text, spans):
    assert convert(source) == (text, spans)


@pytest.mark.parametrize(
    "text",
    [
        "*sighs* 2 * 3 * 4 < 30 and 5 > 4, f**k this s**t",
        "<I can hear you.> <static> <3 </sarcasm> a<b and c>d",
        "[TURN] [b] [OOC: later] a belt [70cr](worn) [him]",
        "> Edit: no\n# of arrows: 2\n***\n____ || snake_case_name ~hello~",
    ],
)
def test_plain_text_stays_as_it_is(text):
    assert convert(text) == (text, [])


@pytest.mark.parametrize(
    ("source", "text", "spans"),
    [
        ("*Mira é.* Hi ~there~", "Mira é. Hi ~there~", [("emphasis", "Mira é.", None)]),
        ("**Name:**Mira\n**Age: **30 __a__ ~~b~~ `c`", "Name:Mira\nAge: 30 a b c", []),
        ("***Go***", "Go", [("emphasis", "Go", None)]),
        ("> A\n> B\nC", "A\nB\nC", [("quote", "A\nB", None)]),
        (">>> A\nB", "A\nB", [("quote", "A\nB", None)]),
        ("A ||*b*||", "A b", [("emphasis", "b", None), ("spoiler", "b", None)]),
        (
            "# T\n    *a*\n1. b\n- c\n```\nd\n```",
            "T\n    a\n1. b\n- c\nd",
            [("emphasis", "a", None)],
        ),
        ("2 * 3 * 4 \\*a\\* >_< a_b_c <static>", "2 * 3 * 4 *a* >_< a_b_c <static>", []),
        ("![a](https://example.org/a.png)<https://example.org>", "https://example.org", []),
    ],
)
def test_markdown_loses_only_its_marks(source, text, spans):
    assert convert(source, "markdown") == (text, spans)


def test_plain_turns_every_guess_off():
    assert convert("<b>[i]**A**[/i]</b>", "plain") == ("<b>[i]**A**[/i]</b>", [])


def test_html_that_is_nested_too_deeply_is_refused_by_line():
    with pytest.raises(InputError, match=r"a\.csv, line 1: in text, elements .* 200 deep"):
        convert("<div>" * 300 + "a</div>")


PIECES = "* ** _ ` || > \n [b] [/b] [quote=A] [/quote] <i> </i> <br> &amp; [@A] é word ](x:) [ \\"


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from([*PIECES.split(" "), " ", " Mira "]), max_size=14))
def test_no_mixture_loses_a_word_or_breaks_a_span(pieces):
    source = "".join(pieces)
    text, spans = convert(source, "markdown")
    assert all(shown and shown == shown.strip() for _, shown, _ in spans)
    if "](" not in source:
        assert text.count("Mira") == source.count("Mira")


def test_the_shared_cases_give_their_actions(home, shared, tmp_path):
    cases = [json.loads(line) for line in (shared / "cases/posts.jsonl").read_text().splitlines()]
    imported = [case for case in cases if case["via"] == "import"]
    sheet = "Name: Mira Voss\nAge: 30\nPersonality: She is brave."
    posts = [("char", "Wren", sheet), ("ooc", "Lady Ash", "Hello.")]
    add(
        home,
        [
            {"story_id": number, "tab": tab, "author": author, "text": text}
            for number, case in enumerate(imported)
            for tab, author, text in (*posts, ("ic", "Wren", case["text"]))
        ],
    )
    build(home)
    for number, case in enumerate(imported):
        story, expected = open_release(home.root).story(f"import:{number}"), case["expected"]
        actions = [" ".join(s) for c in story.characters() for a in c.actions() for s in a.tokens]
        assert actions == expected.get("actions", actions), case["group"]
        assert not [w for w in expected.get("text_lacks", ()) if w in story.posts("ic")[0].text]
    [case] = [case for case in cases if case["via"] == "file"]
    (tmp_path / "a.csv").write_text(case["text"])
    import_files(home, [tmp_path / "a.csv"], "file")
    assert (
        raw.snapshot(home, ["file"]).posts().collect()["text"].to_list()
        == case["expected"]["texts"]
    )


def test_real_posts_without_closed_tags_or_entities_stay_whole(shared):
    for source in ("forum", "chat"):
        posts = pl.read_parquet(shared / f"data/roleplay/{source}/posts.parquet")
        plain = posts.filter(~pl.col("text").str.contains(r"\[/\w+\]|&#?\w+;"))
        assert plain.height > 14_000
        assert with_plain_text(plain, "auto")["text"].equals(plain["text"])
