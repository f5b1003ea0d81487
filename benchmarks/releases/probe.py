"""One timed read in a fresh process: python probe.py READER TASK FOLDER STORY FIRST LAST."""

import json
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

Read = Callable[[], Iterable[str]]


def ours(task: str, folder: str, story_id: str) -> Read:
    from warehouse import open_release

    if task == "story":
        return lambda: (post.text for post in open_release(folder).story(story_id).posts())
    return lambda: (post.text for post in open_release(folder).posts())


def convokit(task: str, folder: str, story_id: str, first: int, last: int) -> Read:
    from convokit import Corpus

    def read() -> Iterable[str]:
        if task == "lines":
            source = Corpus(folder, utterance_start_index=first, utterance_end_index=last)
        else:
            source = Corpus(folder)
        if task == "check":
            assert all(each.check_integrity(verbose=False) for each in source.iter_conversations())
            assert source.get_conversation(story_id).meta["characters"]
            assert any(each.meta["actions"] for each in source.iter_utterances())
        if task in ("story", "lines"):
            source = source.get_conversation(story_id)
        return (utterance.text for utterance in source.iter_utterances())

    return read


def main(reader: str, task: str, folder: str, story_id: str, first: str, last: str) -> None:
    start = time.perf_counter()
    if reader == "ours":
        read = ours(task, folder, story_id)
    else:
        read = convokit(task, folder, story_id, int(first), int(last))
    imported, cpu = time.perf_counter(), time.process_time()
    characters = sum(map(len, read()))
    end = time.perf_counter()
    figures = {"wall": end - imported, "cpu": time.process_time() - cpu, "total": end - start}
    # getrusage would report the parent's peak, which a new process inherits.
    status = Path("/proc/self/status").read_text() if sys.platform == "linux" else "VmHWM: 0"
    peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
    print(json.dumps(figures | {"characters": characters, "peak": peak}))


if __name__ == "__main__":
    main(*sys.argv[1:])
