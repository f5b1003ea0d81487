"""A user's corrections to the casts, kept in the home's corrections.toml."""

import tomllib
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from warehouse.artifacts import digest, require_known_format
from warehouse.errors import InputError
from warehouse.files import replacing
from warehouse.home import Home

FORMAT_VERSION = 1
MAX_NAME_LENGTH = 200

BAD_NAME = (
    f"A name needs a letter or digit, and one line of at most {MAX_NAME_LENGTH} visible characters"
)


def _checked_name(typed: str) -> str:
    """In one spelling, whether it was typed or pasted from a page."""
    name = unicodedata.normalize("NFC", " ".join(typed.split()))
    # The zero-width joiner is part of many emoji.
    is_one_line = len(typed.strip().splitlines()) == 1 and name.replace("\u200d", "").isprintable()
    if not (is_one_line and any(map(str.isalnum, name)) and len(name) <= MAX_NAME_LENGTH):
        raise ValueError(BAD_NAME)
    return name


Name = Annotated[str, AfterValidator(_checked_name)]


class Correction(BaseModel):
    """One change to a `character`, or the name of whom the writer of a `post` `plays`."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    story: str
    character: str | None = None
    name: Name | None = None
    alias: Name | None = None
    merge_into: str | None = None
    remove: bool = False
    post: str | None = None
    plays: Name | None = None
    author: str | None = None  # the writer's pseudonym, so that forgetting them finds this

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        changes = sum(map(bool, (self.name, self.alias, self.merge_into, self.remove)))
        to_character = self.character and changes == 1 and not (self.post or self.plays)
        to_post = self.post and self.plays and not (self.character or changes)
        if not (to_character or to_post):
            raise ValueError(
                "give a character with one of name, alias, merge_into and remove, "
                "or a post with plays"
            )
        return self

    @property
    def key(self) -> str:
        return digest(self.model_dump(exclude_defaults=True))

    @property
    def typed(self) -> str:
        """The name that it gives, if any."""
        return self.name or self.alias or self.plays or ""

    def __str__(self) -> str:
        if self.post:
            return f"the writer of {self.post} plays {self.plays}"
        if self.remove:
            return f"remove {self.character}"
        if self.merge_into:
            return f"merge {self.character} into {self.merge_into}"
        return f"{self.character} is {'named' if self.name else 'also'} {self.name or self.alias}"


CORRECTIONS = TypeAdapter(list[Correction])


def corrections_file(home: Home) -> Path:
    return home.root / "corrections.toml"


def read_corrections(home: Home) -> list[Correction]:
    """The corrections in the order in which they apply."""
    path = corrections_file(home)
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return []
    except ValueError as error:
        raise InputError(f"{path} is not valid UTF-8 TOML: {error}") from None
    version = stored.pop("format_version", FORMAT_VERSION)
    if not isinstance(version, int):
        raise InputError(f"{path}: format_version must be a whole number, without quotation marks.")
    require_known_format(version, FORMAT_VERSION, path)
    entries = stored.pop("correction", [])
    if stored or not isinstance(entries, list):
        found = min(stored, default="[correction]")
        raise InputError(f"{path} has {found}, but each entry must start [[correction]].")
    try:
        return CORRECTIONS.validate_python(entries)
    except ValidationError as error:
        problem = error.errors()[0]
        number, *field = problem["loc"]
        where = "".join([f"correction {int(number) + 1}", *(f", {name}" for name in field)])
        cause = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"{path}, {where}: {cause}.") from None


def _edit(home: Home, added: Sequence[Correction], dropped: Callable[[Correction], bool]) -> int:
    """Change the file, and leave the rest of it, with its comments, as it is."""
    import tomlkit

    path = corrections_file(home)
    with home.lock("corrections"):
        gone = [index for index, old in enumerate(read_corrections(home)) if dropped(old)]
        if not (added or gone):
            return 0
        fresh = f"format_version = {FORMAT_VERSION}\n"
        text = path.read_text(encoding="utf-8-sig") if path.exists() else fresh
        # Editors may save no last line end, and tomlkit would then add to that line.
        document = tomlkit.parse(text.removesuffix("\n") + "\n")
        entries = document.setdefault("correction", tomlkit.aot())
        for index in reversed(gone):
            del entries[index]
        for correction in added:
            entries.append(correction.model_dump(exclude_defaults=True))
        with replacing(path.resolve()) as draft:
            draft.write_text(tomlkit.dumps(document), encoding="utf-8")
    return len(gone)


def add_correction(home: Home, correction: Correction) -> None:
    """Make it the last to apply. Saying the same thing twice stores it once."""
    if read_corrections(home)[-1:] != [correction]:
        _edit(home, [correction], lambda earlier: earlier == correction)


def drop_corrections(home: Home, dropped: Callable[[Correction], bool]) -> int:
    """Returns how many went."""
    return _edit(home, (), dropped)
