import polars as pl
from playwright.sync_api import expect

from pipeline.importers import import_files
from tests.browser.pages import open_offline, sticks_out
from tests.homes import games
from tests.pipeline.web.building import build_report

MARKUP = "</bdi><img src=x onerror=alert(1)><b>&amp; {{ 7 * 7 }} **bold**</b>"


def test_the_report_is_whole_offline_fits_a_phone_and_keeps_text_as_text(page, home, tmp_path):
    title = f"<script>document.title = 'run'</script>{'W' * 200}"
    text = pl.col("text").str.replace_all("honey", f"honey {MARKUP}")
    games(3).with_columns(text, title=pl.lit(title)).write_parquet(tmp_path / "posts.parquet")
    import_files(home, [tmp_path / "posts.parquet"])

    assert open_offline(page, build_report(home, "interest_scores")) == []
    assert sticks_out(page) == []
    expect(page.locator(".title")).to_have_text([title] * 3)
    marked = page.locator(".set-up, .pay-off").filter(has_text=MARKUP)
    expect(marked).to_have_count(2)
    expect(marked.filter(has=page.locator("mark"))).to_have_count(2)
    expect(page.locator("script, main b, img:not(.plot)")).to_have_count(0)
    assert page.title() == "Role-play corpus report"
    assert page.locator(".plot").evaluate("picture => picture.naturalWidth") > 0
