"""A player's turn in any person and tense, with the dice and asides that go with it.

In the lines that it is made from, a star marks each verb that takes the tense.
"""

import re

from rpg_crawler.sample.games.cast import SampleCharacter
from rpg_crawler.sample.games.phrases import PhraseWriter, Slots, load
from rpg_crawler.sample.games.styles import Voice

_VERB = re.compile(r"\*([a-z]+)")
_FIRST_PERSON = {"he": "I", "him": "me", "his": "my", "himself": "myself"}
_CHANCE_TO_SPEAK = 0.7
_CHANCE_OF_TABLE_TALK = 0.25


def write_turn(
    writer: PhraseWriter,
    character: SampleCharacter,
    kind: str,
    slots: Slots,
    voice: Voice,
    *,
    is_new: bool,
) -> str:
    play, rng = load("play"), writer.rng
    is_first = voice == "first"
    slots = {**slots, **(_FIRST_PERSON if is_first else {})}
    deeds = play["deeds"][character.role][kind]
    subjects = play["subjects"]["first" if is_first else "third"]
    lines = [f"{writer.draw(subjects)} {writer.draw(deeds)}.", writer.draw(play["between"][kind])]
    if is_new:
        lines.insert(0, writer.draw(play["introductions"]))
    if rng.random() < _CHANCE_TO_SPEAK:
        speech = writer.draw(load("tempers")[character.temper][kind])
        lines.append(f'\n\n"{speech}" {writer.draw(play["speech_tags"])}')
    subject = "<He>" if is_first else rng.choice(["<He>", "<name>"])
    lines.append(f"{subject} {writer.draw(play['gestures'][character.temper])}.")
    return writer.fill(_conjugated(" ".join(lines).replace(" \n", "\n"), voice), slots)


def write_table_talk(writer: PhraseWriter, kind: str, slots: Slots) -> str:
    """What a player adds under their turn in a game with dice. It may be nothing."""
    play, rng = load("play"), writer.rng
    if rng.random() < _CHANCE_OF_TABLE_TALK:
        return f"\n\n{writer.write(play['table_talk'], slots)}"
    if kind == "rest":
        return ""
    die, bonus = rng.randint(1, 20), rng.randint(1, 7)
    roll = {"die": str(die), "bonus": str(bonus), "total": str(die + bonus)}
    check = writer.draw(play["checks"][kind])
    return f"\n\n{writer.write(play['rolls'], {**slots, **roll, 'check': check})}"


def _conjugated(text: str, voice: Voice) -> str:
    def form(marked: re.Match[str]) -> str:
        verb = marked[1]
        if voice == "present":
            return f"{verb}es" if verb.endswith(("s", "sh", "ch", "o")) else f"{verb}s"
        return str(load("play")["past_forms"].get(verb) or f"{verb.removesuffix('e')}ed")

    return _VERB.sub(form, text)
