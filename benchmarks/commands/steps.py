"""What is timed, in order. Each step runs in a folder that holds its input and the home.

`{story}`, `{character}` and `{author}` stand for the largest game, one of its cast and one of its
writers.
"""

import json
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import RPG

INTERFACES = ("cli", "dagster", "python")
FILES = {
    "story.txt": "Ana lit the lamp and hid the key. A storm came. Ana found the key again.\n",
    "choices.txt": "A man went into the shop. [A mirror hung there.] He bought a {weapon}.\n",
    "sheets.txt": "Ana is a shy archer.\nBen is a loud cook.\n",
    "actions.txt": "She drew her bow and waited.\n",
}
MINUTES = 0.25  # for each model: short, but enough to beat a unigram model on a busy machine

_STAGES = "filtered_sentences,normalized_tokens,splits,corpus"
_MODELS = "action_lm,action_lms,char_lm,char_lms,matcher"
_RELEASE = "import warehouse; release = warehouse.open_release(); "
_HOME = "from warehouse.home import Home; home = Home.resolve(); "
_VISIT = """
import subprocess, sys, urllib.parse, urllib.request
opener = urllib.request.build_opener(urllib.request.ProxyHandler(dict()))
server = subprocess.Popen([sys.argv[1], "browse", "--port", "0"], stderr=subprocess.PIPE, text=True)
try:
    origin = next(line for line in server.stderr if line.startswith("http")).strip()
    for page in ("", "games/{story}", "characters/{character}"):
        opener.open(origin + urllib.parse.quote(page)).read()
finally:
    server.terminate()
    server.wait()
"""

Call = list[str]


@dataclass(frozen=True)
class Step:
    name: str
    cli: Call | None = None
    dagster: Call | None = None
    python: Call | None = None
    needs_models: bool = False
    changes_home: bool = False
    """Later steps need it, so an interface that lacks it runs the command instead."""


def rpg(arguments: str) -> Call:
    return [str(RPG), *shlex.split(arguments)]


def python(program: str) -> Call:
    return [sys.executable, "-c", program]


def materialize(assets: str, config: object = None) -> Call:
    """Dagster's own command, which runs what the UI's button does."""
    dagster = str(Path(sys.executable).with_name("dagster"))
    options = ["--config-json", json.dumps(config)] if config else []
    return [dagster, "asset", "materialize", "-m", "pipeline.defs", "--select", assets, *options]


def building(name: str, command: str, assets: str, minutes: float | None = None) -> Step:
    flags = {"train": {"minutes": minutes}} if minutes else {}
    program = f"from pipeline.build import build; build(home, {assets.split(',')}, {flags})"
    config = {"resources": {"warehouse": {"config": flags}}}
    calls = rpg(command), materialize(assets, config), python(f"{_HOME}{program}.or_raise()")
    return Step(name, *calls, needs_models=name in ("train", "evaluate"))


def searching(name: str, phrase: str) -> Step:
    program = python(f"{_RELEASE}list(release.search({phrase!r}))")
    return Step(name, rpg(f"search {phrase}"), python=program)


START_UP = [
    Step("import dagster", python=python("import dagster")),
    Step(
        "load the definitions",
        python=python("from pipeline.defs import defs; defs().get_repository_def()"),
    ),
    Step("--help", rpg("--help")),
    Step("normalize", rpg("normalize --name Ana story.txt")),
    Step(
        "interest FILE",
        rpg("interest story.txt"),
        python=python(
            "from modeling.interest.scoring import score_story; "
            "score_story(open('story.txt').read())"
        ),
    ),
    Step(
        "specify",
        rpg("specify choices.txt"),
        python=python(
            "from modeling.interest.specify import specify; specify(open('choices.txt').read())"
        ),
    ),
]

STEPS = [
    Step(
        "import",
        rpg("import posts.parquet"),
        materialize(
            "imported_posts", {"ops": {"imported_posts": {"config": {"files": ["posts.parquet"]}}}}
        ),
        python(
            f"{_HOME}from pathlib import Path; from pipeline.importers import import_files; "
            "import_files(home, [Path('posts.parquet')])"
        ),
    ),
    building("build", "build", _STAGES),
    building("build-again", "build", _STAGES),
    Step("status", rpg("status")),
    Step("show", rpg("show {story} --posts 0-20")),
    Step("read", python=python(f"{_RELEASE}sum(len(post.text) for post in release.posts())")),
    searching("search-common", "the door"),
    searching("search-absent", "the of and"),
    Step("browse", [*python(_VISIT), str(RPG)]),
    *(
        Step(f"export-{to}", rpg(f"export {to} out/{to}"))
        for to in ("chat", "huggingface", "jsonl")
    ),
    Step("verify", rpg("verify")),
    building("interest", "interest", "word_vectors,interest_scores"),
    Step("interest-file", rpg("interest posts.parquet --group-by story_id")),
    building("events", "events", "events"),
    building("train", f"train --minutes {MINUTES}", f"word_vectors,{_MODELS}", MINUTES),
    building("evaluate", "evaluate", "evaluation"),
    Step(
        "generate",
        rpg("generate action-lms --context brave"),
        python=python(
            "from modeling.lm import load; "
            "load('home/artifacts/action-lms-best/current').generate('ENT', context='brave')"
        ),
        needs_models=True,
    ),
    Step("match", rpg("match --sheets sheets.txt --actions actions.txt"), needs_models=True),
    Step("tune", rpg(f"tune --trials 2 --trial-minutes {MINUTES}"), needs_models=True),
    building("report", "report", "report"),
    Step("path-report", rpg("path report")),
    Step("correct", rpg("correct {character} --alias Zed"), changes_home=True),
    building("rebuild", "build", _STAGES),
    Step("forget", rpg("forget {author} --yes")),
]
