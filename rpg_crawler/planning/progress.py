"""A progress bar on a terminal, and a line now and then for a log."""

import time
from collections import Counter
from collections.abc import Callable

from tqdm import tqdm

Log = Callable[[str], None]

_BAR_SECONDS = 0.5
_LOG_SECONDS = 60.0
_FIGURES = "{n:,}/{total:,} pages{postfix}, {remaining} left"


class ProgressBar:
    def __init__(
        self, label: str, counts: Counter[str], pages_left: Callable[[], int], log: Log | None
    ) -> None:
        self._counts, self._pages_left, self._log = counts, pages_left, log
        self._started = self._drawn_at = self._logged_at = time.monotonic()
        shape = f"{label} |{{bar:20}}| {_FIGURES}"
        # With `disable=None` there is a bar only if standard error is a terminal.
        self._bar = tqdm(total=1, bar_format=shape, disable=None, miniters=1, smoothing=0.05)

    def show(self) -> None:
        now = time.monotonic()
        if now - self._drawn_at >= _BAR_SECONDS:
            self._drawn_at = now
            self._draw()
        if self._log and now - self._logged_at >= _LOG_SECONDS:
            self._logged_at = now
            done, total, posts = self._figures()
            elapsed = now - self._started
            self._log(tqdm.format_meter(done, total, elapsed, bar_format=_FIGURES, postfix=posts))

    def close(self) -> None:
        try:
            self._draw()
        finally:
            self._bar.close()

    def _draw(self) -> None:
        if not self._bar.disable:
            done, self._bar.total, posts = self._figures()
            self._bar.set_postfix_str(posts, refresh=False)
            self._bar.update(done - self._bar.n)

    def _figures(self) -> tuple[int, int, str]:
        counts = self._counts
        posts = f"{counts['added']:,} new and {counts['edited']:,} edited posts"
        return counts["pages"], max(1, counts["pages"] + self._pages_left()), posts
