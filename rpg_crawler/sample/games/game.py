"""One game: its sheets, its story scene by scene, and the talk beside it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle

from rpg_crawler.sample.games.cast import SampleCharacter, make_cast, write_sheet
from rpg_crawler.sample.games.phrases import PhraseWriter, Slots, Text, load
from rpg_crawler.sample.games.styles import Style
from rpg_crawler.sample.games.voices import write_table_talk, write_turn

Message = tuple[str, str]  # author, text

_PLOTS = (
    ("explore", "danger", "rest", "explore", "danger"),
    ("explore", "explore", "danger", "rest", "danger"),
    ("explore", "rest", "explore", "danger"),
    ("explore", "danger", "explore", "rest", "explore", "danger"),
)
_CHANCE_TO_SKIP_A_TURN = 0.1
_CHANCE_TO_SPEAK = 0.55


@dataclass(frozen=True)
class Game:
    title: str
    tags: list[str]
    host: str
    style: Style
    cast: list[SampleCharacter]
    foreshadowing: tuple[str, str] | None  # the planted set-up and pay-off
    tabs: dict[str, list[Message]]


def write_game(
    writer: PhraseWriter,
    genre: Text,
    pitch: list[str],
    members: list[str],
    motif: Text | None,
    style: Style,
) -> Game:
    """The first of `members` runs the game and the others play."""
    title, goal, premise = pitch
    host, *players = members
    forum, rng = load("forum"), writer.rng
    slots = {
        "goal": goal,
        "host": host,
        "foe": rng.choice(genre["foes"]),
        "home": rng.choice(genre["homes"]),
    }
    cast = make_cast(writer, genre, players + players[: bool(style.second_character)])
    planted = (motif["setup"], writer.fill(motif["payoff"], slots)) if motif else None
    form = style.sheets
    sheets = (
        [(each.player, write_sheet(writer, each, slots, form)) for each in cast] if form else []
    )
    if form == "profiles" and rng.random() < 0.3:
        sheets.insert(0, (host, forum["template"]))
    opening = f"[h1]{title}[/h1]\n{premise}\n\n"
    if form == "concepts":
        opening += writer.write(load("play")["recruiting"], slots)
    elif not style.voices:
        opening += writer.write(forum["rules"], slots)
    pitches, sheets = (sheets, []) if form == "concepts" else ([], sheets)
    tabs = {
        "ooc": [(host, opening.strip()), *pitches, *_chatter(writer, cast, slots)],
        "char": sheets,
        "ic": list(_story(writer, genre, cast, slots, premise, planted, style)),
    }
    return Game(title, genre["tags"], host, style, cast, planted, tabs)


def _story(
    writer: PhraseWriter,
    genre: Text,
    cast: list[SampleCharacter],
    game: Slots,
    premise: str,
    planted: tuple[str, str] | None,
    style: Style,
) -> Iterator[Message]:
    narration, play, rng = load("narration"), load("play"), writer.rng
    setup, payoff = planted or ("", "")
    plot = _PLOTS[-1] if style.second_character else rng.choice(_PLOTS)
    opening = f"[i]{premise}[/i] {setup}".strip() + "\n\n"
    figures = [writer.draw(genre[names]) for names in ("women", "men") if style.minor_figures]
    voices = dict(zip((character.player for character in cast), cycle(style.voices), strict=False))
    is_replaced = style.second_character == "instead"
    party = cast[:-1] if is_replaced else cast
    for number, (kind, (place, prop, view)) in enumerate(
        zip(plot, rng.sample(genre["places"], len(plot)), strict=True), start=1
    ):
        newcomer = cast[-1] if is_replaced and number == len(plot) // 2 + 1 else None
        if newcomer:
            yield game["host"], writer.write(play["leaving"], {**game, **cast[0].slots})
            party = cast[1:]
        scene = {**game, "place": place, "prop": prop, "friend": rng.choice(party).name}
        if number < len(plot):  # the game's own foe is kept for the last scene
            scene["foe"] = writer.draw([foe for foe in genre["foes"] if foe != game["foe"]])
        arrival = writer.write(narration["arrive"], scene)
        paragraphs = [f"{opening}{arrival} {view} {writer.write(narration[kind], scene)}"]
        if figures:
            paragraphs.append(
                writer.write(play["figures"], scene | {"figure": writer.draw(figures)})
            )
        if style.dice and kind == "danger":
            paragraphs.append(writer.write(play["calls"], scene))
        yield game["host"], "\n\n".join(paragraphs)
        opening = ""
        for character in rng.sample(party, len(party)):
            if rng.random() < _CHANCE_TO_SKIP_A_TURN and character is not newcomer:
                continue
            friend = rng.choice([other for other in party if other is not character])
            slots = {**scene, **character.slots, "friend": friend.name}
            if not style.voices:
                yield character.player, _turn(writer, character, kind, slots)
                continue
            voice = voices[character.player]
            turn = write_turn(writer, character, kind, slots, voice, is_new=character is newcomer)
            yield (
                character.player,
                turn + (write_table_talk(writer, kind, slots) if style.dice else ""),
            )
    yield game["host"], f"{payoff}\n\n{writer.write(narration['ending'], game)}".strip()


def _turn(writer: PhraseWriter, character: SampleCharacter, kind: str, slots: Slots) -> str:
    deeds, temper = load("roles")[character.role][kind], load("tempers")[character.temper]
    between = load("narration")["between"][kind]
    first = f"{writer.write(deeds, slots)} {writer.write(between, slots)}"
    second = [writer.write(temper["acts"], slots)]
    if writer.rng.random() < _CHANCE_TO_SPEAK:
        speech = writer.write(temper[kind], slots)
        opens, closes = "“”" if len(character.player) % 2 else '""'  # a habit of each player
        second.append(f"{opens}{speech}{closes} {slots['he']} {writer.draw(temper['said'])}.")
    elif kind != "rest":
        # A second deed is written with the pronoun, as players do once the name is known.
        deed = writer.draw(deeds).replace("<name>'s", "<His>").replace("<name>", "<He>")
        second.append(writer.fill(deed, slots))
    return f"{first}\n\n{' '.join(second)}"


def _chatter(writer: PhraseWriter, cast: list[SampleCharacter], game: Slots) -> Iterator[Message]:
    forum, rng = load("forum"), writer.rng
    for character in cast[:2]:
        yield character.player, writer.write(forum["joining"], {**game, **character.slots})
    yield game["host"], writer.write(forum["welcome"], {"member": cast[0].player})
    for _ in range(rng.randint(1, 3)):
        speaker, other = (character.player for character in rng.sample(cast, 2))
        remark = writer.write(forum["chatter"], {**game, "member": other})
        yield speaker, remark
        if rng.random() < 0.5:
            reply = writer.write(forum["reply"], game)
            yield game["host"], f"[quote=@{speaker}]{remark}[/quote]\n{reply}"
