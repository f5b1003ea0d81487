"""Reads the examples out of the manual's pages, and follows them as a reader would."""

import io
import os
import re
import shlex
import subprocess
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from click.testing import CliRunner

from tests.servers import with_scripts

ROOT = Path(__file__).parents[1]
GUIDES = sorted((ROOT / "docs" / "guides").glob("*.md"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *GUIDES]
# These serve until they are stopped, install something, or reach another machine.
NOT_RUN = re.compile(r"(rpg (ui|browse|demo)|(python3? -m )?pip|git|hf|docker|make|source)\b")
BLOCK = re.compile(r'(?ms)^(<!-- not run:[^\n]*-->\n+)?```(\w*)(?: title="(.*?)")?\n(.*?)^```')


@dataclass(frozen=True)
class Block:
    """A fenced block. With `title="path"` after its language, it is text to add to that file."""

    language: str
    file: str
    text: str
    runs: bool


def blocks(page):
    return [
        Block(language, file, text, runs=not excuse)
        for excuse, language, file, text in BLOCK.findall(page.read_text(encoding="utf-8"))
    ]


def commands(block, page):
    """A guide's lines all run. A reference page's run if they call `rpg`."""
    lines = block.text.replace("\\\n", " ").splitlines() if block.language == "sh" else []
    wanted = r"[^\s#]" if page in GUIDES else r"(echo .* \| )?rpg "
    return [line for line in lines if re.match(wanted, line) and not NOT_RUN.match(line)]


def has_examples(page):
    runnable = [block for block in blocks(page) if block.runs]
    is_guide_in_python = page in GUIDES and any(it.language == "python" for it in runnable)
    return is_guide_in_python or any(commands(block, page) for block in runnable)


def follow(page):
    """Run the page's blocks in order, in the current folder. Gives what they printed."""
    variables = {"__name__": "example"}
    with redirect_stdout(io.StringIO()) as printed, patch.dict(os.environ):
        for block in (block for block in blocks(page) if block.runs):
            if block.file:
                Path(block.file).parent.mkdir(parents=True, exist_ok=True)
                with Path(block.file).open("a", encoding="utf-8") as file:
                    file.write(block.text)
            elif block.language == "python":
                exec(compile(block.text, page.name, "exec"), variables)
            else:
                for line in commands(block, page):
                    print(run(line))
    return printed.getvalue()


def run(line):
    """A plain `rpg` command runs in this process, which saves seconds of imports each time."""
    from pipeline.cli.main import main

    # Without a site the examples use the test's forum; with one they might reach the real one.
    assert "--site" not in line
    assert "rpg crawl" not in line or "--home" not in line
    if variable := re.fullmatch(r"export (\w+)=(\S+)", line):
        os.environ[variable[1]] = variable[2]
        return ""
    if line.startswith("rpg ") and not re.search(r"[|<>$*&;`]", line.partition(" #")[0]):
        arguments = shlex.split(line, comments=True)[1:]
        result = CliRunner().invoke(main, arguments, input="y\n", catch_exceptions=False)
        exit_code, output = result.exit_code, result.output
    else:
        shell = ["bash", "-e", "-o", "pipefail", "-c", line]
        done = subprocess.run(
            shell, env=with_scripts(os.environ), input="y\n", capture_output=True, text=True
        )
        exit_code, output = done.returncode, done.stdout + done.stderr
    assert exit_code == 0, f"{line}\n{output[-3000:]}"
    return output
