"""`rpg browse` as a process of its own, through Chromium."""

import re
import shutil
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect

from benchmarks.common import RPG
from benchmarks.corpus.building import build_assets, build_release, import_posts
from pipeline.corpus.corrections import corrections_file, read_corrections
from pipeline.importers import import_files
from pipeline.web.links import Links
from tests.browser.pages import NARROW, PATIENCE_MS, sticks_out
from tests.homes import games
from tests.servers import LOOPBACK, free_ports, running
from warehouse import open_release
from warehouse.artifacts import Store
from warehouse.home import Home
from warehouse.unfinished import marker

MARKUP = "</span></bdi><img src=x onerror=alert(1)><script>alert(2)</script>{{ 7 * 7 }}"
STORY = "ours:a/b?c#d %2F"
TITLE = f"{MARKUP} {'W' * 200}"
ANA, BORIN = "Ana Roe", "Borin"
TURNS = [
    (ANA, 'Ana Roe hands the lantern to Borin and smiles. "Hold it, Borin," she says. ((brb))'),
    (BORIN, "Borin growls at Ana and lifts 3 crates of {number} nails."),
    (ANA, f"Ana walks on past the sign {MARKUP} and hums."),
]

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def browsing(home):
    (port,) = free_ports(1)
    command = [RPG, "browse", "--home", home.root, "--port", str(port)]
    with running(command, home.root.parent / f"{port}.log") as server:
        server.wait_for(lambda: send(port, "GET", "/"), "the browser")
        yield Links(f"http://{LOOPBACK}:{port}")


def send(port, method, path, body=None, **headers):
    connection = HTTPConnection(LOOPBACK, port)
    connection.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
    reply = connection.getresponse()
    return reply.status, reply.read().decode()


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("browse") / "built")
    rows = [
        (STORY[5:], TITLE, "ic", name[:3], name, text.replace("{number}", str(number)))
        for number, (name, text) in enumerate(TURNS * 20)
    ]
    columns = ["story_id", "title", "tab", "author", "character", "text"]
    pl.DataFrame(rows, columns, orient="row").write_parquet(file := home.root.parent / "a.parquet")
    import_files(home, [file], "ours", markup="plain")
    import_posts(home, games(3))
    build_assets(home, "interest_scores", "events", "report", pipeline={"workers": 1})
    build_assets(home, "report")
    return home


@pytest.fixture(scope="module")
def server(built):
    home = Home(built.root.with_name("served"))
    with browsing(home) as links:
        yield home, links


@pytest.fixture
def home(built, server):
    """One server for all tests, whose home is put back before each."""
    shutil.rmtree(server[0].root, ignore_errors=True)
    shutil.copytree(built.root, server[0].root, symlinks=True)
    return server[0]


@pytest.fixture
def links(server, home):
    return server[1]


@pytest.fixture
def cast(home):
    return {it.name: it.character_id for it in open_release(home.root).story(STORY).characters()}


def every_page(links, home):
    release = open_release(home.root)
    for story in (release.story(STORY), next(s for s in release.stories() if s.story_id != STORY)):
        for tab in ("ic", "char", "ooc", "cast", "interest"):
            yield links.game(story.story_id, tab=tab)
        yield links.game(story.story_id, view="tokens")
        yield links.character(story.characters()[0].character_id)
    yield from (links.page(path) for path in ("/", "/search", "/report"))
    yield links.page("/search", q="<script>")


def test_every_page_fits_a_phone_keeps_text_as_text_and_asks_for_nothing(page, links, home):
    noise = []
    page.set_viewport_size(NARROW)
    page.on("request", lambda request: request.is_navigation_request() or noise.append(request.url))
    page.on("console", lambda message: noise.append(message.text))
    for address in every_page(links, home):
        assert page.goto(address).status == 200
        assert page.locator("script, img:not(.plot img)").count() == 0, address
        assert sticks_out(page) == [], address
        assert "makes nobody anonymous" in page.inner_text("#privacy")
    assert noise == []
    assert MARKUP in page.inner_text("#hits .told")
    page.goto(links.game(STORY))
    assert MARKUP in page.inner_text("h1") and MARKUP in page.inner_text(".post >> nth=2")


def test_games_are_sorted_and_filtered(page, links, home):
    scores = pl.read_parquet(Store(home).current("interest_scores").path / "stories.parquet")
    page.goto(links.page("/"))
    page.get_by_role("link", name="Score").click()
    expect(page.locator("#games .title")).to_have_text(
        scores.sort("score")["title"].to_list()[::-1]
    )
    page.get_by_label("Split").select_option("test")
    page.get_by_role("button", name="Filter").click()
    held_out = scores.filter(split="test").sort("score", descending=True)
    expect(page.locator("#games .title")).to_have_text(held_out["title"].to_list())
    page.get_by_label("Fewest posts").fill("999")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No game passes")).to_be_visible()


def test_a_game_is_read_whole_in_pages_by_keyboard(page, links, home):
    page.goto(links.game(STORY))
    first = page.locator(".post").first
    expect(first.locator(".who")).to_have_text(ANA)
    expect(first.locator(".speech")).to_have_text('"Hold it, Borin,"')
    expect(first.locator(".action").first).to_contain_text("hands the lantern")
    expect(first.locator(".ooc")).to_have_text("((brb))")
    read = page.locator(".prose").all_text_contents()
    for number in (2, 3):
        page.get_by_role("link", name="Next").first.focus()
        page.keyboard.press("Enter")
        page.wait_for_url(re.compile(f"page={number}"))
        read += page.locator(".prose").all_text_contents()
    assert read == [post.text for post in open_release(home.root).story(STORY).posts()]


def test_the_switch_shows_the_release_s_tokens_and_each_verdict(page, links, home):
    story = next(
        story for story in open_release(home.root).stories("train") if story.story_id != STORY
    )
    page.goto(links.game(story.story_id))
    page.get_by_role("link", name="Tokens and verdicts").click()
    actions = (action for action in story.actions() if action.position < 25)
    tokens = [" ".join(sentence) for action in actions for sentence in action.tokens]
    expect(page.locator(".tokens")).to_have_text(tokens)
    expect(page.locator("aside")).to_contain_text("speech: spoken by a character")


def test_the_cast_leads_to_a_character_and_its_verbs_to_their_posts(page, links):
    page.goto(links.game(STORY, tab="cast"))
    expect(page.locator("#network path")).to_have_count(1)
    page.locator("#network").get_by_text(BORIN, exact=True).click()
    expect(page.locator("#partners tbody tr > *")).to_have_text([ANA, "0", "20", "20", "80"])
    page.locator("#verbs").get_by_role("link", name="growl").click()
    expect(page.locator("#lines mark")).to_have_text(["growls"] * 20)
    page.locator("#lines .place").last.click()
    expect(page.locator("#here")).to_be_in_viewport()
    expect(page.locator(".wanted")).to_contain_text("3 crates of 58 nails")


def test_a_character_has_its_sheet_fields_and_speech(page, links, home):
    character = next(
        c for c in open_release(home.root).characters() if c.fields() and c.segments("speech")
    )
    page.goto(links.character(character.character_id))
    assert character.fields()["age"] in page.locator(".fields dd").all_text_contents()
    assert page.text_content("#sheet .prose") == character.sheet().text
    page.get_by_role("link", name="Speech").click()
    expect(page.locator("#lines .told")).to_have_text(
        [s.text for s in character.segments("speech")][:25]
    )


def test_scenes_set_ups_and_the_report_s_quotations_lead_to_their_places(page, links, home):
    scores = pl.read_parquet(Store(home).current("interest_scores").path / "stories.parquet")
    best = scores.drop_nulls("payoff").sort("score").row(-1, named=True)
    for address in (links.game(best["story_id"], tab="interest"), links.page("/report")):
        page.goto(address)
        quotation = page.locator("figure.pay-off").first
        text = quotation.locator("blockquote").inner_text()
        quotation.get_by_role("link").click()
        assert "".join(page.locator(".wanted mark").all_inner_texts()) == text
        expect(page.locator("#here")).to_be_in_viewport()
    page.goto(links.game(best["story_id"], tab="interest"))
    scene = page.locator("#scenes a").first
    number = scene.inner_text().partition(":")[0]
    scene.click()
    expect(page.locator(".scene:has(+ .wanted) b")).to_have_text(number)


def test_a_search_shows_hits_in_context_page_by_page(page, links):
    page.goto(links.page("/search"))
    page.get_by_label("Phrase").fill("borin")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#hits mark")).to_have_text([BORIN] * 15)
    page.get_by_label("Kind of text").select_option("speech")
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_role("status")).to_have_text("20 posts.")
    page.locator("#hits .title").last.click()
    expect(page.locator(".speech #here")).to_have_text(BORIN)
    page.goto(links.page("/search", q="a", character="Nobody"))
    expect(page.get_by_role("alert")).to_contain_text("No character")


def test_corrections_are_said_to_be_due_and_reach_the_next_release(page, links, home, cast):
    sample = next(s for s in open_release(home.root).stories() if s.story_id != STORY)
    merged, into, removed, *others = sample.characters()
    page.goto(links.character(cast[ANA]))
    expect(page.locator("#rebuild")).to_have_count(0)
    page.get_by_label("Name", exact=True).fill("!!!")
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_role("alert")).to_contain_text("A name needs a letter")
    page.get_by_label("Name", exact=True).fill("Zoë <b>Marsh")
    page.keyboard.press("Enter")
    expect(page.locator("#rebuild")).to_contain_text("is named Zoë <b>Marsh")
    page.goto(links.character(merged.character_id))
    page.get_by_label("It is the same as").select_option(into.character_id)
    page.get_by_role("button", name="Merge").click()
    expect(page.locator("#rebuild li")).to_have_count(2)
    page.goto(links.character(removed.character_id))
    page.get_by_role("button", name="Remove").click()
    expect(page.locator("#rebuild li")).to_have_count(3)

    build_release(home, pipeline={"workers": 1})
    assert page.reload().status == 404
    page.goto(links.game(sample.story_id, tab="cast"))
    assert set(page.locator("#cast .who").all_inner_texts()) == {c.name for c in (into, *others)}
    page.goto(links.character(cast[ANA]))
    expect(page.locator("h1")).to_have_text("Zoë <b>Marsh")
    expect(page.locator(".notice")).to_have_text([re.compile("another release. Run rpg events")])
    corrections_file(home).unlink()
    page.reload()
    expect(page.locator("#rebuild")).to_contain_text("A rebuild is due")


def test_a_foreign_host_and_changes_from_another_origin_are_refused(links, home, cast):
    port, path = int(links.origin.rpartition(":")[2]), Links().character(cast[ANA])
    for host in ("example.org", f"localhost.example.org:{port}", ""):
        assert send(port, "GET", path, Host=host)[0] == 400
    foreign = ("https://example.org", "null", f"http://{LOOPBACK}:{port + 1}")
    for headers in ({"Sec_Fetch_Site": "cross-site"}, *({"Origin": origin} for origin in foreign)):
        assert send(port, "POST", path, "remove=yes", **headers)[0] == 403
    assert send(port, "POST", path, "name=" + "a" * 20_000)[0] == 413
    assert send(port, "POST", path, "name=A&remove=yes")[0] == 400
    assert send(port, "GET", f"{path}?remove=yes", Host=f"localhost:{port}")[0] == 200
    assert read_corrections(home) == []
    assert send(port, "POST", path, "remove=yes", Origin=links.origin)[0] == 303


def test_odd_addresses_and_a_home_in_trouble_get_a_page_that_says_so(page, links, home):
    odd = dict.fromkeys(("page", "start", "min_posts", "min_score", "sort", "tab", "path"), "1e999")
    for address in (links.page("/", **odd), links.game(STORY, **odd), links.game(STORY, page=99)):
        assert page.request.get(address).status == 200
    for address in (links.game("none"), links.game(STORY, post="none"), links.page("/none")):
        assert page.request.get(address).status == 404
    marker(home).touch()
    assert "removal" in page.request.get(links.game(STORY)).text()
    marker(home).unlink()
    for file in open_release(home.root).path.glob("posts.parquet/*"):
        file.write_bytes(b"PAR1")
    assert "damaged" in page.request.get(links.game(STORY)).text()


def test_parts_that_are_not_built_say_how_to_build_them(page, links, home, cast):
    def advice(address):
        assert page.goto(address).status == 200
        return [
            code.split()[1] for code in page.locator(".notice code:first-of-type").all_inner_texts()
        ]

    for kind in ("interest_scores", "events"):
        shutil.rmtree(home.artifacts / kind)
    build_assets(home, "report")
    assert advice(links.page("/")) == advice(links.game(STORY, tab="interest")) == ["interest"]
    assert advice(links.character(cast[ANA])) == advice(links.game(STORY, tab="cast")) == ["events"]
    expect(page.locator("#network path")).to_have_count(1)
    shutil.rmtree(home.artifacts)
    assert advice(links.page("/")) == ["build"]

    first = Path(__file__).parents[1] / "warehouse" / "format_1_release"
    folder = shutil.copytree(first, home.artifacts / "corpus" / open_release(first).version)
    folder.with_name("current").symlink_to(folder.name)
    character = next(open_release(first).characters())
    assert advice(links.game(character.story_id, view="tokens")) == ["build"]
    assert advice(links.character(character.character_id)) == ["build", "events"]
    assert advice(links.page("/report")) == ["report"]


def test_a_port_that_is_taken_is_named(links, rpg):
    port = links.origin.rpartition(":")[2]
    assert "--port" in rpg("browse", "--port", port, exit_code=2).stderr
