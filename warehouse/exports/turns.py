"""A story post as a turn of play: who is played in it, and its words without the table talk."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from warehouse.releases.reading import Character, Post, Segment, Story

_OUTSIDE_THE_STORY = ("ooc", "quote")
_MARKED = re.compile(r"""["“”„«»「」]|^['‘]""")
_CLOSING = (".", ",", ";", "!", "?")
_SPACES = re.compile(r"[^\S\n]+")


@dataclass(frozen=True)
class PlayedPost:
    post: Post
    segments: Sequence[Segment]
    characters: Sequence[Character]  # those that its writer plays in it, the most written first

    @cached_property
    def story_text(self) -> str:
        """The text less table talk, dice and quotations, one paragraph a line.

        Speech that only italics or a label set apart, which plain text loses, gets quotation marks.
        """
        text, pieces, start = self.post.text, [], 0
        unmarked = not any(s.kind == "speech" and _MARKED.search(s.text) for s in self.segments)
        for segment in self.segments:
            if segment.kind in _OUTSIDE_THE_STORY:
                pieces += [text[start : segment.start], "\n" if "\n" in segment.text else " "]
                if text.startswith(_CLOSING, segment.end):
                    pieces[-2:] = [pieces[-2].rstrip(" ")]
                start = segment.end
            elif segment.kind == "speech" and unmarked:
                pieces += [text[start : segment.start], f'"{segment.text}"']
                start = segment.end
        lines = _SPACES.sub(" ", "".join([*pieces, text[start:]])).splitlines()
        return "\n".join(line.strip() for line in lines if any(map(str.isalnum, line)))


def played_posts(story: Story) -> Iterator[PlayedPost]:
    """The story's `ic` posts, in order."""
    cast = {character.character_id: character for character in story.characters()}
    segments = defaultdict(list)
    for segment in story.segments():
        segments[segment.post_id].append(segment)
    for post in story.posts("ic"):
        own = sorted(segments[post.post_id], key=lambda segment: segment.start)
        yield PlayedPost(post, own, _played(post, own, cast))


def _played(
    post: Post, segments: Sequence[Segment], cast: Mapping[str, Character]
) -> list[Character]:
    """An action is always the writer's own character's, but speech may be another's, repeated."""
    acting = {segment.character_id for segment in segments if segment.kind == "action"}
    written: Counter[str] = Counter()
    for segment in segments:
        who = segment.character_id
        if who and (who in acting or cast[who].author_id == post.author_id):
            written[who] += len(segment.text)
    return [cast[who] for who, _ in written.most_common()]
