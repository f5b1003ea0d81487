import re

import polars as pl
from playwright.sync_api import expect

from benchmarks.corpus.building import build_assets
from pipeline.importers import import_files
from tests.browser.pages import open_offline, sticks_out
from tests.homes import games
from tests.pipeline.web.building import build_report

MARKUP = "</bdi><img src=x onerror=alert(1)><b>&amp; {{ 7 * 7 }} **bold**</b>"


def test_the_report_is_whole_offline_fits_a_phone_and_keeps_text_as_text(page, home, tmp_path):
    title = f"<script>document.title = 'run'</script>{'W' * 200}"
    games(3).with_columns(title=pl.lit(title)).write_parquet(tmp_path / "posts.parquet")
    import_files(home, [tmp_path / "posts.parquet"])
    # In a post, so much markup would be taken for table talk and never be quoted.
    scores = build_assets(home, "interest_scores")["interest_scores"]
    (part,) = scores.path.glob("stories.parquet/*")
    marked_up = pl.col("setup", "payoff").struct.with_fields(pl.field("text") + MARKUP)
    stories = pl.read_parquet(part.read_bytes()).with_columns(marked_up)
    stories.write_parquet(part)
    quoted = 2 * stories["setup"].count()

    assert open_offline(page, build_report(home)) == []
    assert sticks_out(page) == []
    expect(page.locator(".title")).to_have_text([title] * 3)
    marked = page.locator(".set-up, .pay-off").filter(has_text=MARKUP)
    assert marked.count() == marked.filter(has=page.locator("mark")).count() == quoted > 0
    expect(page.locator("script, main b, img:not(.plot img)")).to_have_count(0)
    assert page.title() == "Role-play corpus report"
    assert page.locator(".title").first.bounding_box()["height"] < 100
    plot = page.locator(".plot img")
    assert plot.evaluate("picture => picture.width == picture.naturalWidth && picture.width > 0")
    page.emulate_media(color_scheme="dark")
    expect(plot).to_have_css("filter", re.compile("invert"))
    page.emulate_media(media="print")
    expect(plot).to_have_css("filter", "none")
    for coloured in ("mark", ".track span"):
        expect(page.locator(coloured).first).to_have_css("print-color-adjust", "exact")
