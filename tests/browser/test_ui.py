"""The real `rpg ui`, used as a person would."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from pipeline.defs.loading import load_assets, load_graph
from tests.browser.pages import PATIENCE_MS, open_offline, sticks_out
from tests.servers import finished_runs, running_ui
from warehouse.artifacts import Store

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def ui(whole, tmp_path):
    """The UI has seen no run. It finds most artifacts stored, and has to build these."""
    shutil.rmtree(whole.dagster)
    for kind in ("char-lms-best", "evaluation-best", "report"):
        shutil.rmtree(whole.artifacts / kind)
    with running_ui(whole, tmp_path) as server:
        yield server


def go_to(page, path):
    """Move within the app, which is many times quicker than loading it again."""
    page.evaluate("path => history.pushState({}, '', path)", path)
    page.evaluate("dispatchEvent(new PopStateEvent('popstate', {state: {}}))")


def write_config(launchpad, section, settings):
    launchpad.locator(".CodeMirror").click()
    launchpad.page.keyboard.press("ControlOrMeta+a")
    config = f"resources: {{warehouse: {{config: {{{section}: {{{settings}}}}}}}}}"
    launchpad.page.keyboard.insert_text(config)


def test_materialise_all_see_the_checks_pass_and_retrain_one_model(ui, page, home):
    store, requests = Store(home), []
    page.on("request", lambda request: requests.append(request.url))

    page.goto(f"{ui.url}/asset-groups")
    # Without a GPU, drawing the spinners would take a core from the run.
    page.add_style_tag(content="* { animation: none !important }")
    page.get_by_role("button", name="Materialize all").click()
    assert ui.wait_for(lambda: finished_runs(ui.url), "the run") == ["SUCCESS"]
    page.keyboard.press("Alt+e")
    for name in load_graph():
        expect(page.locator("svg").get_by_text(name, exact=True).first).to_be_visible()

    for asset in load_assets():
        name, checks = asset.key.to_user_string(), list(asset.check_specs)
        if checks and load_graph()[name].stored:
            go_to(page, f"/assets/{name}?view=checks")
            title = page.get_by_role("listitem").get_by_text(name, exact=True)
            expect(title.first).to_be_visible()
            expect(page.get_by_text("Succeeded", exact=True)).to_have_count(len(checks))

    before = {kind: store.current(kind).version for kind in store.kinds()}
    go_to(page, "/assets/char_lm")
    expect(page.get_by_role("cell", name=before["char-lm-best"], exact=True).first).to_be_visible()
    page.get_by_role("button", name="Materialize").first.click(modifiers=["Shift"])
    launchpad = page.get_by_role("dialog").filter(has_text="Launchpad")
    expect(launchpad.get_by_text("No errors")).to_be_visible()
    write_config(launchpad, "train", "seed: seven")
    expect(launchpad.get_by_text(re.compile("train:seed")).first).to_be_visible()
    write_config(launchpad, "train", "seed: 7")
    expect(launchpad.get_by_text("No errors")).to_be_visible()
    launchpad.get_by_role("button", name="Materialize").click()
    ui.wait_for(lambda: len(finished_runs(ui.url)) == 2, "the retraining")

    assert finished_runs(ui.url) == ["SUCCESS", "SUCCESS"]
    changed = [kind for kind, version in before.items() if store.current(kind).version != version]
    assert changed == ["char-lm-best"]
    retrained = store.current("char-lm-best")
    assert retrained.spec.settings["seed"] == 7
    page.reload()
    expect(page.get_by_role("cell", name=retrained.version, exact=True).first).to_be_visible()
    assert [url for url in requests if not url.startswith((ui.url, "data:", "blob:"))] == []

    evaluation = store.current("evaluation-best").details
    go_to(page, "/assets/report")
    link = page.get_by_role("link", name="Open the current report").get_attribute("href")
    report = store.current("report").path / "report.html"
    assert page.request.get(link).body() == report.read_bytes()
    assert page.request.get(link.rsplit("/", 2)[0] + "/report.html").status == 404
    assert open_offline(page, report) == []
    expect(page.locator(".notice")).to_have_count(0)
    for model, perplexity in evaluation["perplexity"].items():
        row = page.get_by_role("row").filter(has=page.get_by_text(model.upper(), exact=True))
        shown = row.get_by_role("cell").nth(2).inner_text().replace(",", "")
        assert shown == f"{perplexity['test']:.{len(shown.partition('.')[2])}f}"
    expect(page.locator("#curves polyline")).to_have_count(4)
    expect(page.locator("#generations dd").first).to_contain_text("ENT")
    expect(page.locator("#matching")).to_contain_text(f"{evaluation['matching']['chance']:.0%}")
    assert sticks_out(page) == []
