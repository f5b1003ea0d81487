"""Sheets laid out as forms: labelled fields, tables and headings. A post may hold several."""

import re
from dataclasses import dataclass, field

from pipeline.corpus.name_field import is_name_word, plain, read_aliases, read_name, undecorated
from pipeline.corpus.person import Person
from warehouse.text import english

# A name may stand this many lines above the first field, past a picture or a motto.
HEADING_REACH = 4
# Fields that a character has and a sword does not. Labels in one group count as the same field.
_FIELD_GROUPS = (
    "age|years",
    "gender|sex|pronouns",
    "race|species",
    "appearance|looks",
    "personality|temperament",
    "history|bio|biography|backstory|background",
    "class|role|occupation|job|profession|rank",
    "height",
    "skills|abilities|powers",
    "likes",
    "sexuality|orientation",
    "birthday|birthplace",
)
PERSONAL_FIELDS = {label: group for group in _FIELD_GROUPS for label in group.split("|")}
_NAME_LABEL = re.compile(
    r"(?:(?:full|real|true|birth|given|legal|first|fore|character|char|characters|your|my|the|of|s|and"
    r"|civilian|human|chosen|current|what|is) )*(?:names?|character|designation|identity)"
    r"(?: (?:s|of|character|and|or|in|full|titles?|alias(?:es)?|nicknames?|surname|rank|first|last))*"
)
_SURNAME_LABEL = re.compile(r"(?:last|family) name|surname")
_ALIAS_LABEL = re.compile(
    r"(?:(?:known|other|any|titles?|and|or) )*(?:nick ?names?|alias(?:es)?|a ?k ?a|also known as|known as|goes by"
    r"|(?:code|hero|superhero|villain|street|stage|preferred|other) ?names?|call ?sign|moniker)(?: \w+){0,3}"
)
_COMPANIONS = english.words("""
    pet pets familiar familiars weapon weapons mount companion companions family relations
    relationships relatives parents siblings mother father ship vehicle mech stand pokemon pokémon
    summon summons equipment inventory spells""")
_HEADING_WORDS = (
    _COMPANIONS
    | set(PERSONAL_FIELDS)
    | english.words("""
    character characters sheet sheets cs profile template skeleton basic basics general information
    info details accepted approved wip reserved npc npcs rules cast roster list about read more
    application app dossier file stats description name theme image picture notes other misc
    spoiler spoilers secret hider update updated edit done finished""")
)
_LINE = re.compile(r"[^\n\r]+")
_FIELD = re.compile(
    r"[\W_]*(?:\d{1,2}[.)] )?(?P<label>[^\W\d_][\w ’'/&().]{0,40}?)[*_ ]*"
    r"(?:[:=|\t?;»>~\]}】』」〗〙〕⟧\u2022\u2190-\u2bff]+|[-–—]+(?=\s|$)|(?<=\s)[-–—/]+|[–—]|(?<=[Nn]ame|.[Aa]ge)-|[^\w.!,]*$)"
    r"(?P<value>.*)"
)
_NEXT_FIELD = re.compile(
    rf"(?i)[\s|,;/•]\W*(?=(?:{'|'.join(PERSONAL_FIELDS)}|name|nickname|alias)\s*:)"
)


@dataclass(frozen=True)
class Line:
    start: int
    text: str
    label: str = ""  # lower case, without punctuation; only labels that the rules know
    value: str = ""


@dataclass
class Form:
    """One sheet within a post. It runs up to the next one."""

    start: int
    person: Person | None = None
    labelled: bool = False
    nicknames: list[str] = field(default_factory=list)
    fields: set[str] = field(default_factory=set)
    filled: int = 0


def _label(text: str) -> str:
    label = " ".join(re.findall(r"[^\W_]+", re.sub(r"\(.*\)", "", text.lower())))
    words = label.split()
    if any(pattern.fullmatch(label) for pattern in (_NAME_LABEL, _SURNAME_LABEL, _ALIAS_LABEL)):
        return label
    personal = [word for word in words if word in PERSONAL_FIELDS]
    return personal[0] if personal and len(words) <= 3 and words[0] not in _COMPANIONS else ""


def read_lines(text: str) -> list[Line]:
    """The non-empty lines, with one more for each further field on the same line."""
    lines = []
    for match in _LINE.finditer(text):
        line = plain(match[0][:400])
        for piece in _NEXT_FIELD.split(line) if line.count(":") > 1 else [line]:
            found = _FIELD.match(piece)
            if found and (label := _label(found["label"])):
                lines.append(Line(match.start(), piece, label, found["value"].strip(" \t:=-–—")))
            elif any(map(str.isalnum, piece)):
                lines.append(Line(match.start(), piece))
    return lines


def heading_name(line: Line) -> Person | None:
    """The person that a line names, if it holds little else."""
    text = undecorated(line.text)
    spoken = line.text.lstrip("*_~ ")[:1] in "\"“'‘" and line.text.rstrip("*_~ ")[-1:] in "\"”'’"
    if line.label or spoken or len(text) > 70 or "@" in line.text or re.search(r"[!?]|: *\S", text):
        return None
    text = re.sub(r"(?i)['’]s (?:character )?(?:sheet|cs|profile)$", "", line.text)
    person = read_name(text) if is_name_word(undecorated(text)) else None
    if person is None or _HEADING_WORDS & set(person.name.lower().split()):
        return None
    opening = re.split(r"[,(|/–—]| -", undecorated(text))[0].split()
    if sum(word.islower() and word not in {"the", "of"} | english.PARTICLES for word in opening):
        return None
    is_sentence = line.text.endswith((".", "!", "?")) and english.is_ordinary(
        person.name.split()[0]
    )
    return None if is_sentence or not any(map(str.isalpha, person.name)) else person


def _value(lines: list[Line], index: int) -> str:
    """A field's value: on its own line, on the next, or in the cell below."""
    line = lines[index]
    below = lines[index + 1] if index + 1 < len(lines) else None
    is_header_row = "\t" in line.text and _label(line.value.split("\t")[0])
    if line.value and not is_header_row and any(map(str.isalnum, line.value)):
        return line.value.split("\t")[0]
    if below is None or below.label or below.text.rstrip().endswith(":"):
        return ""
    return below.text.split("\t")[0]


def _heading_above(lines: list[Line], index: int, text: str) -> tuple[Line, Person] | None:
    """Of the headings just above a line, the one whose name the text uses most."""
    found = []
    for line in reversed(lines[max(index - HEADING_REACH, 0) : index]):
        if line.label and line.value:
            break
        if person := heading_name(line):
            found.append((line, person))
    own = {
        line.start
        for at, line in enumerate(lines[:index])
        if at and lines[at - 1].label and not lines[at - 1].value
    }
    found = [(line, person) for line, person in reversed(found) if line.start not in own]
    return max(found, key=lambda pair: min(text.count(pair[1].name.split()[0]), 2), default=None)


def _is_companion(lines: list[Line], index: int) -> bool:
    above = re.findall(r"\w+", lines[index - 1].text.lower()) if index else []
    return (
        len(above) <= 3
        and bool(_COMPANIONS & set(above[:1] + above[-1:]))
        and not re.search(r": *\w", lines[index - 1].text)
    )


def read_forms(text: str, lines: list[Line]) -> list[Form]:
    """The forms in a post, filled in or not."""
    forms: list[Form] = []
    for index, line in enumerate(lines):
        if not line.label:
            continue
        value = _value(lines, index)
        form = forms[-1] if forms else None
        group = PERSONAL_FIELDS.get(line.label)
        is_name = bool(_NAME_LABEL.fullmatch(line.label))
        is_name &= not (line.label.endswith(("character", "characters")) and not line.value)
        second_name = is_name and form is not None and form.labelled and bool(form.fields)
        if form is None or second_name or group in form.fields:
            heading = _heading_above(lines, index, text)
            if form is not None and _is_companion(lines, index):
                continue
            if form is None or second_name or heading:
                start, person = (heading[0].start, heading[1]) if heading else (line.start, None)
                form = Form(start, person)
                forms.append(form)
        if is_name and form.person and form.fields and not form.labelled and len(form.fields) > 3:
            form = Form(line.start)
            forms.append(form)
        if group:
            form.fields.add(group)
            form.filled += bool(value) and not value.startswith(("(", "["))
            if "\t" in line.text:
                form.fields |= {
                    PERSONAL_FIELDS[cell]
                    for cell in line.value.lower().split("\t")
                    if cell in PERSONAL_FIELDS
                }
        elif is_name:
            _set_name(form, read_name(value))
        elif _SURNAME_LABEL.fullmatch(line.label):
            surname = read_name(value)
            if form.person and surname and surname.name not in form.person.name:
                form.person = Person(f"{form.person.name} {surname.name}", form.person.nicknames)
        elif _ALIAS_LABEL.fullmatch(line.label):
            form.nicknames += read_aliases(value)
    # A later name with hardly a field of its own is a weapon, a pet or a relative.
    least = min(2, len(forms[0].fields)) if forms else 0
    return forms[:1] + [form for form in forms[1:] if len(form.fields) >= least]


def _set_name(form: Form, person: Person | None) -> None:
    earlier = form.person
    if person and earlier and form.labelled:
        form.nicknames += [person.name, *person.nicknames]
    elif person:
        form.person = person
        if earlier and earlier.words & person.words:
            form.nicknames += earlier.nicknames
    elif not form.labelled and not form.fields:
        # The heading above a blank name is the form's title.
        form.person = None
    form.labelled = True
