"""One game: its sheets, its story scene by scene, and the talk beside it."""

from collections.abc import Iterator
from dataclasses import dataclass

from rpg_crawler.sample.games.cast import Character, make_cast, write_sheet
from rpg_crawler.sample.games.phrases import Slots, Text, Writer, load

Post = tuple[str, str]  # author, text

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
    cast: list[Character]
    foreshadowing: tuple[str, str] | None  # the planted set-up and pay-off
    tabs: dict[str, list[Post]]


def write_game(
    writer: Writer, genre: Text, pitch: list[str], members: list[str], motif: Text | None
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
    cast = make_cast(writer, genre, players)
    planted = (motif["setup"], writer.fill(motif["payoff"], slots)) if motif else None
    sheets = [(each.player, write_sheet(writer, each, slots)) for each in cast]
    if rng.random() < 0.3:
        sheets.insert(0, (host, forum["template"]))
    opening = f"[h1]{title}[/h1]\n{premise}\n\n{writer.write(forum['rules'], slots)}"
    tabs = {
        "ooc": [(host, opening), *_chatter(writer, cast, slots)],
        "char": sheets,
        "ic": list(_story(writer, genre, cast, slots, premise, planted)),
    }
    return Game(title, genre["tags"], host, cast, planted, tabs)


def _story(
    writer: Writer,
    genre: Text,
    cast: list[Character],
    game: Slots,
    premise: str,
    planted: tuple[str, str] | None,
) -> Iterator[Post]:
    narration, rng = load("narration"), writer.rng
    setup, payoff = planted or ("", "")
    plot = rng.choice(_PLOTS)
    opening = f"[i]{premise}[/i] {setup}".strip() + "\n\n"
    for number, (kind, (place, prop, view)) in enumerate(
        zip(plot, rng.sample(genre["places"], len(plot)), strict=True), start=1
    ):
        scene = {**game, "place": place, "prop": prop, "friend": rng.choice(cast).name}
        if number < len(plot):  # the game's own foe is kept for the last scene
            scene["foe"] = writer.draw([foe for foe in genre["foes"] if foe != game["foe"]])
        arrival = writer.write(narration["arrive"], scene)
        yield game["host"], f"{opening}{arrival} {view} {writer.write(narration[kind], scene)}"
        opening = ""
        for character in rng.sample(cast, len(cast)):
            if rng.random() >= _CHANCE_TO_SKIP_A_TURN:
                friend = rng.choice([other for other in cast if other is not character])
                slots = {**scene, **character.slots, "friend": friend.name}
                yield character.player, _turn(writer, character, kind, slots)
    yield game["host"], f"{payoff}\n\n{writer.write(narration['ending'], game)}".strip()


def _turn(writer: Writer, character: Character, kind: str, slots: Slots) -> str:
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


def _chatter(writer: Writer, cast: list[Character], game: Slots) -> Iterator[Post]:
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
