"""Characters and their sheets. A role and a temper decide both the sheet and the actions."""

from dataclasses import dataclass

from rpg_crawler.sample.games.phrases import PhraseWriter, Slots, Text, load

_ADULT_AGES = (19, 58)
_STATISTICS = dict.fromkeys(("first", "second", "third"), (8, 18))
_STATISTICS |= {"level": (1, 5), "points": (14, 40)}
_GENDERED = {
    "women": {"he": "she", "him": "her", "his": "her", "himself": "herself"}
    | {"person": "{woman|woman|girl}", "gender": "Female"},
    "men": {"he": "he", "him": "him", "his": "his", "himself": "himself"}
    | {"person": "{man|man|male}", "gender": "Male"},
}


@dataclass(frozen=True)
class SampleCharacter:
    player: str
    role: str
    temper: str
    slots: Slots

    @property
    def name(self) -> str:
        return self.slots["name"]


def make_cast(writer: PhraseWriter, genre: Text, players: list[str]) -> list[SampleCharacter]:
    """One character for each player; no two share a name, a role or a temper."""
    return [_character(writer, genre, player) for player in players]


def _character(writer: PhraseWriter, genre: Text, player: str) -> SampleCharacter:
    rng, people = writer.rng, load("people")
    role, temper = writer.draw(list(load("roles"))), writer.draw(list(load("tempers")))
    gender = rng.choice(list(_GENDERED))
    name, surname = writer.draw(genre[gender]), writer.draw(genre["surnames"])
    job, gear = genre["roles"][role]
    slots = {
        **{slot: writer.fill(word, {}) for slot, word in _GENDERED[gender].items()},
        **{key: writer.draw(people[key]) for key in ("colour", "eyes", "cloth", "relative")},
        "name": name,
        "surname": surname,
        "full": f"{name} {surname}",
        "nickname": writer.draw(people["nickname"]),
        "age": str(rng.randint(*genre.get("ages", _ADULT_AGES))),
        "home": rng.choice(genre["homes"]),
        "build": rng.choice(load("roles")[role]["build"]),
        "job": job,
        "gear": gear,
    }
    return SampleCharacter(player, role, temper, slots)


def write_sheet(writer: PhraseWriter, character: SampleCharacter, game: Slots, form: str) -> str:
    slots = {**game, **character.slots}
    role, people = load("roles")[character.role], load("people")
    parts = {
        "intro": writer.write(role["sheet"], slots),
        "temper": writer.write(load("tempers")[character.temper]["sheet"], slots, 2),
        "skills": writer.write(role["skill"], slots, 3),
        "looks": writer.write(people["looks"], slots, 2),
        "past": f"{writer.write(people['past'], slots, 2)} {writer.write(people['aside'], slots)}",
    }
    if form == "profiles":
        return writer.write(load("forum")["layouts"], slots | parts)
    figures = {name: str(writer.rng.randint(*limits)) for name, limits in _STATISTICS.items()}
    return writer.write(load("play")[form], slots | parts | figures)
