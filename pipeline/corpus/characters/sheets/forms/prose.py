"""A sheet that is nothing but prose, or a concept pitched in a recruitment thread."""

import re

from pipeline.corpus.characters.sheets.sheet import Candidate, Certainty, Leads, Sheet
from pipeline.corpus.characters.sheets.subject import (
    Guess,
    guess_subject,
    named_person,
    opening_subject,
)
from warehouse.text import english

_LIFE_WORD = "(?:[Bb]io|[Bb]iography|[Bb]ackstory|[Bb]ackground)"
_LIFE_SIGN = rf"was born|grew up|['’]s {_LIFE_WORD} *(?:[:\n]|$)|{_LIFE_WORD} (?:of|for) "
_DEFINITION_SIGN = r"[A-Z][^ \n]*(?: (?:is|was) (?:an?|born) |, an? )"
SIGN = rf"{_DEFINITION_SIGN}|(?:name is|named) [^a-z]|{_LIFE_SIGN}"

MIN_WORDS = 6
# With nothing but repetition to go by, a shorter post is chatter.
MIN_UNINTRODUCED_WORDS = 15
# A longer post may mention the game's business in passing and still be a sheet.
MAX_TABLE_TALK_WORDS = 50
# Among other talk, a concept has at least so many words, and so many of "he", "her" and the like.
MIN_PITCH_WORDS, MIN_PITCH_PRONOUNS = 25, 2
# A biography shows what it is within so many characters, runs long, and keeps naming its subject.
LIFE_OPENING, MIN_LIFE_WORDS, MIN_LIFE_MENTIONS = 200, 100, 3
# A concept follows a greeting or two, no more.
PITCH_REACH = 3
# Prose with more of "players", "please" and the like than this, or than of "he", is house rules.
MAX_RULE_WORDS = 2
# In characters: what is read to judge a post, and where a text says what its subject is.
OPENING, DEFINITION = 1000, 80

ABOUT_A_PERSON = re.compile(
    r"(?i)\b(?:he|she|his|her|him|(?:him|her)self|who|i|my|they|their"
    r"|male|female|man|woman|years?)\b"
)
TABLE_TALK = re.compile(
    r"(?i)@member|\b(?:accepted|approved|wip|reserved?|placeholder|sheets?|posting"
    r"|(?:will|can|to|my) post|(?:cs|gm|rp|ooc)(?!-)|tab)\b"
)
_LIFE = re.compile(_LIFE_SIGN)
_THIRD_PERSON = re.compile(r"(?i)\b(?:he|she|his|her|him)\b")
_SECOND_PERSON = re.compile(r"(?i)\byour?\b")
_RULES = re.compile(r"(?i)\b(?:your?|characters?|players?|campaign|posts?|please)\b")
_NO_PERSON = re.compile(
    r"\b(?:is|was) (?:an?|the) (?:[\w-]+,? ){0,2}(?:city|town|village|port|planet|world|kingdom"
    r"|empire|nation|island|ship|station|school|guild|order|faction|organi[sz]ation|game)"
    r"(?:[,.]| (?:on|in|of|at|that|where|which|with) )"  # unlike "a city guard"
)
_OFFER = re.compile(
    r"(?i)\b(?:(?:my|an?|new) (?:\w+ )?(?:concept|application|submission)"
    r"|(?:here is|here['’]s|as|for) my (?:\w+ )?(?:char(?:acter)?|idea)"
    r"|(?:like|want|love) to play|thinking of playing)\b"
)
_SENTENCE_BREAK = re.compile(r"(?<=[a-z][.!:]) (?=[A-Z])")


def is_pitch(text: str) -> bool:
    """Whether the text tells of a third person at some length, and not to the reader."""
    if _NO_PERSON.search(text, 0, DEFINITION):
        return False
    told = len(_THIRD_PERSON.findall(text))
    addressed = len(_SECOND_PERSON.findall(text))
    return len(text.split()) >= MIN_PITCH_WORDS and told >= max(MIN_PITCH_PRONOUNS, 2 * addressed)


def _on_the_character_tab(guess: Guess, post: Candidate) -> Certainty | None:
    opening = post.text[:OPENING]
    words = len(opening.split(maxsplit=MAX_TABLE_TALK_WORDS))
    if words < MIN_WORDS:
        return None
    if words < MAX_TABLE_TALK_WORDS and TABLE_TALK.search(opening):
        fits = guess.introduced and words >= MIN_UNINTRODUCED_WORDS
        return Certainty.IF_PLAYED if fits else None
    if post.position < 0:
        return Certainty.IF_PLAYED
    if guess.introduced:
        return Certainty.SURE
    if len(_RULES.findall(opening)) > max(len(_THIRD_PERSON.findall(opening)), MAX_RULE_WORDS):
        return Certainty.IF_PLAYED
    personal = guess.mentions > 2 or ABOUT_A_PERSON.search(opening)
    return Certainty.LIKELY if personal and words >= MIN_UNINTRODUCED_WORDS else Certainty.IF_PLAYED


def _defined(post: Candidate, *, offered: bool) -> Sheet | None:
    """ "Ana Roe is a thief" or "a thief named Ana Roe", and then more about her."""
    reach = PITCH_REACH if offered else 1
    for index, line in enumerate(post.lines[:reach]):
        person = next(
            filter(None, map(opening_subject, _SENTENCE_BREAK.split(line.text)[:reach])), None
        )
        person = person or (named_person(line.text) if offered else None)
        if person and is_pitch(" ".join(line.text for line in post.lines[index:][:PITCH_REACH])):
            stands = offered and any(map(english.is_name_like, person.words))
            certainty = Certainty.LIKELY if stands else Certainty.IF_PLAYED
            return Sheet(post, person, certainty, line.start, len(post.text))
    return None


def _life_story(post: Candidate, leads: Leads) -> Sheet | None:
    """A long text that is announced as a biography, or starts like one."""
    is_long = len(post.text.split(maxsplit=MIN_LIFE_WORDS)) > MIN_LIFE_WORDS
    # The first post of a thread tells the life of the game's world.
    if post.position <= 0 or not is_long or not _LIFE.search(post.text, 0, LIFE_OPENING):
        return None
    guess = guess_subject(post.text, leads)
    if guess is None or not (guess.introduced or guess.mentions >= MIN_LIFE_MENTIONS):
        return None
    return Sheet(post, guess.person, Certainty.IF_PLAYED, 0, len(post.text))


def _concept(post: Candidate, leads: Leads) -> Sheet | None:
    offered = bool(_OFFER.search(post.text, 0, OPENING))
    if sheet := _defined(post, offered=offered) or _life_story(post, leads):
        return sheet
    # "My name is Ana" may as well be the player's own introduction.
    opening = post.text[:OPENING]
    guess = guess_subject(opening, leads) if "name is" in opening else None
    if guess and guess.introduced and len(opening.split()) >= MIN_PITCH_WORDS:
        return Sheet(post, guess.person, Certainty.IF_PLAYED, 0, len(post.text))
    return None


def read(post: Candidate, leads: Leads) -> list[Sheet]:
    if post.tab != "char":
        return [sheet] if (sheet := _concept(post, leads)) else []
    # Game numbers are full of capitals that name nobody.
    has_block = sum(line.is_stats for line in post.lines) > 1
    prose = (line.text for line in post.lines if line.is_prose)
    guess = guess_subject("\n".join(prose) if has_block else post.text, leads)
    if guess is None or (certainty := _on_the_character_tab(guess, post)) is None:
        return []
    return [Sheet(post, guess.person, certainty, 0, len(post.text))]
