"""Look through released rows for what must not be there.

Nothing here uses the masker's patterns or its search, so that a fault there shows here. It looks
only for the plainest forms, which leaves no room for a false alarm to stop a build.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from warehouse.members.names import Oddness, oddness
from warehouse.releases.by_story import StoryTables

LOOKED_FOR = (
    "known handles that have a digit, an underscore or a capital inside, spelt as their owners "
    "do; @-mentions; e-mail addresses with an @; and phone numbers such as 555-867-5309 or "
    "+15558675309"
)

# All else in a release is made from these.
_MASKED_TABLES = ("stories", "posts", "characters", "fields")
_RAW_COLUMNS = ("author_key", "author", "handles", "spans", "html")
_OUR_OWN_COLUMNS = ("author_id", "split", "tab", "kind", "evidence", "reason", "field")
_PSEUDONYM = r"^member-[0-9a-f]{16}$"
_MASKS = r"@member|Namesake[0-9]+"
_TELLING_WORD = r"\w*(?:[0-9_]|\p{Ll}\p{Lu})\w*"
_CONTACTS = (
    r"[A-Za-z0-9]@[A-Za-z0-9-]{1,63}\.[A-Za-z]{2}",
    r"(?:^|\s)@[A-Za-z]{3,}[0-9]*(?:\s|$)",
    r"\s(?:\([0-9]{3}\) ?|[0-9]{3}-)[0-9]{3}-[0-9]{3}[1-9][.,!?]?(?:\s|$)",
    r"\s\+[1-9][0-9]{8,12}[1-9][.,!?]?(?:\s|$)",
)
_EVERYONE = r"(?i)@(?:all|everyone|everybody|here)(?-u:\b)"


def shown_authors(rows: pl.DataFrame) -> dict[str, int]:
    """For each column that gives authors by more than their pseudonyms, in how many rows."""
    found = {name: rows.height for name in _RAW_COLUMNS if name in rows.columns}
    if "author_id" in rows.columns:
        found["author_id"] = int(
            (~rows["author_id"].cast(pl.String).str.contains(_PSEUDONYM)).sum()
        )
    return found


class LeakSearch:
    def __init__(self, handles: Iterable[str] = ()) -> None:
        names = pl.Series(list(handles), dtype=pl.String)
        self._by_word = defaultdict[str, list[str]](list)
        for word, handle in zip(
            names.str.extract(_TELLING_WORD, 0).to_list(), names.to_list(), strict=True
        ):
            self._by_word[word].append(handle)

    def count(self, rows: pl.DataFrame) -> dict[str, int]:
        """For each column that leaks, in how many rows."""
        found = shown_authors(rows)
        for column in rows.drop(_RAW_COLUMNS + _OUR_OWN_COLUMNS, strict=False):
            strings = column.explode() if column.dtype == pl.List(pl.String) else column
            if strings.dtype == pl.String:
                found[column.name] = int(self._leaking(strings.drop_nulls()).sum())
        return {name: count for name, count in found.items() if count}

    def count_in_part(self, release: Path, part: str) -> dict[str, int]:
        """The same for a part that is already written, by `TABLE.COLUMN`."""
        tables = StoryTables(release)
        return {
            f"{table}.{column}": count
            for table in _MASKED_TABLES
            for column, count in self.count(tables.of_part(table, part).collect()).items()
        }

    def _leaking(self, strings: pl.Series) -> pl.Series:
        if strings.name.endswith("_id"):
            # The source's name, and the counters that we add, are not the members' doing.
            own = strings.str.replace(r"^[^:]*:", "").str.replace(r"-(?:ic|ooc|char)-.*$", "")
            return self._naming(own.unique())
        strings = strings.str.replace_all(f"{_MASKS}|{_EVERYONE}", "\0")
        leaking = self._naming(strings)
        for pattern in _CONTACTS:
            leaking |= strings.str.contains(pattern)
        return leaking

    def _naming(self, strings: pl.Series) -> pl.Series:
        words = strings.str.extract_all(_TELLING_WORD).explode().drop_nulls().unique()
        handles = [handle for word in words for handle in self._by_word.get(word, ())]
        if not handles:
            return pl.repeat(False, len(strings), eager=True)
        hits = strings.str.extract_many(handles, overlapping=True).list.unique()
        rows = pl.DataFrame({"text": strings, "hits": hits}).with_row_index()
        leaking = [
            row
            for row, text, found in rows.filter(pl.col("hits").list.len() > 0).iter_rows()
            for handle in found
            if oddness(handle) is Oddness.DISTINCT
            and re.search(rf"(?<!\w){re.escape(handle)}(?!\w)", text)
        ]
        return rows["index"].is_in(leaking)
