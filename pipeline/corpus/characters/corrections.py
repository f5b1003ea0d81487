"""A user's corrections to the cast of a story, and what each one does."""

from typing import Annotated, Self

import polars as pl
from pydantic import BaseModel, ConfigDict, StringConstraints, TypeAdapter, model_validator

from pipeline.corpus.characters.member import CastMember, Evidence
from pipeline.corpus.characters.story_cast import UNNAMED, StoryCast
from pipeline.corpus.person import Person

Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^.*\w.*$")]


class Correction(BaseModel):
    """One change to a `character`, or the name of whom the writer of a `post` `plays`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    story: str
    character: str | None = None
    name: Name | None = None
    alias: Name | None = None
    merge_into: str | None = None
    remove: bool = False
    post: str | None = None
    plays: Name | None = None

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
    def about(self) -> str:
        return self.character or self.post or ""


CORRECTIONS = TypeAdapter(list[Correction])


def by_story(stories: pl.DataFrame) -> dict[str, list[Correction]]:
    """The corrections that a frame of stories carries as JSON, if it has the column."""
    if "corrections" not in stories.columns:
        return {}
    listed = stories.select("story_id", "corrections").drop_nulls()
    return {story_id: CORRECTIONS.validate_json(text) for story_id, text in listed.iter_rows()}


def _find(cast: StoryCast, character_id: str | None) -> CastMember | None:
    return next((member for member in cast.members if character_id in member.ids), None)


def _merge(cast: StoryCast, member: CastMember, into: CastMember) -> None:
    names = [member.person.name] * (member.person.name != UNNAMED)
    into.person = into.person.also([*names, *member.person.nicknames])
    into.ids += member.ids
    into.voices += [voice for voice in member.voices if voice not in into.voices]
    into.labelled += member.labelled
    into.sheet = member.sheet if into.sheet is None else into.sheet
    if member.plays_from is not None:
        into.seen_in(member.plays_from)
    cast.members.remove(member)


def _rename(member: CastMember, name: str) -> None:
    old = member.person
    # The posts go on using the name that it was played under.
    played_as = [old.name] * (member.plays_from is not None and old.name != UNNAMED)
    member.person = Person(name).also([*played_as, *old.nicknames])


def _absorb_namesakes(cast: StoryCast, member: CastMember) -> None:
    """A new name may show that a character found in its writer's play is this one."""
    for other in cast.of(member.voices[0]):
        is_namesake = other.evidence == Evidence.PLAY and other.person.is_same(member.person)
        if other is not member and is_namesake:
            _merge(cast, other, member)


def _set_player(cast: StoryCast, name: str, post: pl.DataFrame) -> None:
    row, voice, tab = post.select("row", "voice", "tab").row(0)
    for member in cast.members:
        member.labelled = [other for other in member.labelled if other != row]
    for member in cast.of(voice):
        if member.person.name == UNNAMED:
            _rename(member, name)
            cast.index(member)
    member = cast.label(name, voice, [row] * (tab == "ic"), Evidence.CORRECTION)
    member.seen_in(row)


def apply(correction: Correction, cast: StoryCast, posts: pl.DataFrame) -> bool:
    """Returns whether it still applies: its post or its characters may be gone."""
    if correction.plays:
        post = posts.filter(post_id=correction.post, story_id=cast.story_id)
        if post.height:
            _set_player(cast, correction.plays, post)
        return bool(post.height)
    member = _find(cast, correction.character)
    changed = _find(cast, correction.merge_into) if correction.merge_into else member
    if member is None or changed is None:
        return False
    if correction.remove:
        cast.members.remove(member)
        return True
    if changed is not member:
        _merge(cast, member, changed)
    elif correction.name:
        _rename(member, correction.name)
    elif correction.alias:
        member.person = Person(member.person.name).also(
            [correction.alias, *member.person.nicknames]
        )
    changed.confirm(Evidence.CORRECTION)
    cast.index(changed)
    _absorb_namesakes(cast, changed)
    return True
