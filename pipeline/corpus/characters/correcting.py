"""What each of a user's corrections does to the cast of a story."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import polars as pl

from pipeline.corpus.characters.member import CastMember, Evidence
from pipeline.corpus.characters.story_cast import UNNAMED, StoryCast
from pipeline.corpus.corrections import CORRECTIONS, Correction
from pipeline.corpus.person import Person


def with_corrections(
    stories: pl.DataFrame, corrections: Sequence[Correction], released_id: Callable[[str], str]
) -> pl.DataFrame:
    """Raw stories with their corrections in a column, so that one changes only its story's part.

    A correction names its story as a release does, which is without any handle in the id.
    """
    by_story = defaultdict(list)
    for correction in corrections:
        by_story[correction.story].append(correction)
    encoded = {story: CORRECTIONS.dump_json(some).decode() for story, some in by_story.items()}
    column = [encoded.get(released_id(story_id)) for story_id in stories["story_id"]]
    return stories.with_columns(corrections=pl.Series(column, dtype=pl.String))


def carried_by(stories: pl.DataFrame) -> list[Correction]:
    listed = map(CORRECTIONS.validate_json, stories["corrections"].drop_nulls())
    return [correction for some in listed for correction in some]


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
    del cast.members[member]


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
        del cast.members[member]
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
