"""A character's events in one parsed sentence."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from warehouse.text.english import words

if TYPE_CHECKING:
    from spacy.pipeline import Lemmatizer
    from spacy.tokens import Doc, Token

_SUBJECTS = ("nsubj", "nsubjpass")
_PERSONAL = words("he she i we they")
_THIRD_PERSON = words("he she")
_OWN = words("his her my")
_TRYING = words("try attempt")
# In "begins to climb" and "tries to climb", the event is the last verb.
_LEADING_IN = words("begin start continue keep proceed go manage") | _TRYING
# In "nods agreeing" both happen, but not in "avoids agreeing".
_ABOUT_DOING = words(
    "avoid cease consider enjoy finish hate imagine like love quit recall remember resist stop"
)
_AROUND_IN_TIME = words("after before by upon while")
_STATES = words("be seem contain include")
_NOT_TOLD = words("if unless whether until lest")
# "Looks at Ben" is aimed at him; "leaves without Ben" and "smiles like Ben" are not.
_AIMING = words("at to toward towards on onto upon into against after over around behind beside")
_AIMING |= words("for from with past")


class Event(NamedTuple):
    verb: "Token"
    lemma: str
    particle: str | None
    role: str
    negated: bool
    attempted: bool
    object: "Token | None"
    target: "Token | None"
    target_id: str | None


def _child(token: "Token", *relations: str) -> "Token | None":
    return next((child for child in token.children if child.dep_ in relations), None)


@dataclass
class Clauses:
    """A sentence whose main subject is the `actor`. `named` says whom each name token means."""

    doc: "Doc"
    actor: str
    named: Mapping[int, str | None]
    lemmatizer: "Lemmatizer"

    def events(self) -> Iterator[Event]:
        for verb in self.doc:
            if verb.pos_ != "VERB" or (lemma := self._lemma(verb)) in _STATES:
                continue
            if lemma in _LEADING_IN and _child(verb, "xcomp"):
                continue
            if role := self._role(verb):
                particle, done_to = _child(verb, "prt"), _child(verb, "dobj")
                if done_to and self.named.get(done_to.i) == self.actor:
                    done_to = None  # "... says Ana."
                target, target_id = self._target(verb) if role != "patient" else (None, None)
                yield Event(
                    verb,
                    lemma,
                    particle.lower_ if particle else None,
                    "patient" if role == "agent" and _child(verb, "auxpass") else role,
                    self._is_negated(verb),
                    verb.dep_ == "xcomp" and self._lemma(verb.head) in _TRYING,
                    done_to,
                    target,
                    target_id,
                )

    def _lemma(self, verb: "Token") -> str:
        return self.lemmatizer.rule_lemmatize(verb)[0].lower()

    def _role(self, verb: "Token") -> str | None:
        """The actor's part in a clause that tells what happens; None if it has none."""
        relation, head, subject = verb.dep_, verb.head, _child(verb, *_SUBJECTS)
        if not subject and self._may_describe_a_noun(verb):
            return None
        if relation == "xcomp":
            before = self._lemma(head)
            happens = before in _LEADING_IN or (verb.tag_ == "VBG" and before not in _ABOUT_DOING)
            return self._role(head) if happens and not subject else None
        if relation == "pcomp":  # "She waves before leaving."
            happens = verb.tag_ == "VBG" and head.lower_ in _AROUND_IN_TIME and not subject
            return self._role(head.head) if happens and head.head.pos_ == "VERB" else None
        if not self._is_told(verb):
            return None
        if subject:
            return self._role_of(subject)
        if relation == "ROOT":
            is_fragment = verb.tag_ in ("VB", "VBP", "VBN") or len(self.doc) == 1
            return None if is_fragment else "agent"
        if relation == "conj":
            shared = self._role(head) if head.pos_ in ("VERB", "AUX") else None
            return "agent" if shared == "patient" and verb.tag_ != "VBN" else shared
        # "Drawing her sword, she ran."
        return self._role(head) if relation == "advcl" and verb.tag_ == "VBG" else None

    def _may_describe_a_noun(self, verb: "Token") -> bool:
        """As in "fires at the guard holding the axe", which the parser often hangs on "fires"."""
        before = self.doc[verb.i - 1]
        is_bare = verb.tag_ == "VBG" and verb.i > verb.head.i and before.dep_ == "pobj"
        is_thing = before.pos_ in ("NOUN", "PROPN") and before.i not in self.named
        return is_bare and is_thing and not _child(before, "poss")

    def _is_told(self, verb: "Token") -> bool:
        """Whether the clause is told as happening, and is not supposed, reported or describing."""
        mark = _child(verb, "mark")
        if mark and mark.lower_ in _NOT_TOLD:
            return False
        if verb.dep_ == "ccomp":  # Before its head, it is the first half of a comma splice.
            return verb.i < verb.head.i and not mark and self._is_told(verb.head)
        if verb.dep_ in ("conj", "advcl", "parataxis", "xcomp", "pcomp", "prep"):
            return self._is_told(verb.head)
        return verb.dep_ == "ROOT"

    def _role_of(self, subject: "Token") -> str | None:
        if self._is_actor(subject):
            return "patient" if subject.dep_ == "nsubjpass" else "agent"
        owner = _child(subject, "poss")
        is_own = owner is not None and self._is_actor(owner)
        return (
            "owner"
            if is_own and subject.dep_ == "nsubj" and subject == self._main_subject()
            else None
        )

    def _is_actor(self, word: "Token") -> bool:
        if word.i in self.named:
            return self.named[word.i] == self.actor
        main = self._main_subject()
        if word.lower_ not in _PERSONAL | _OWN:
            # A description, such as "the archer", stands where the segmenter found the actor.
            is_described = word.pos_ in ("NOUN", "PROPN") and not _child(word, "poss")
            is_only = self.actor not in self.named.values() and not any(
                other.lower_ in _PERSONAL and other.dep_ in _SUBJECTS for other in self.doc
            )
            return word == main and is_described and is_only
        if word.lower_ in ("i", "my") or (main is not None and word.lower_ == main.lower_):
            return True
        # After another name or a noun for someone, a pronoun could be theirs.
        return word.lower_ in _THIRD_PERSON | _OWN and not any(
            self._is_someone_else(earlier, main) for earlier in self.doc[: word.i]
        )

    def _is_someone_else(self, word: "Token", main: "Token | None") -> bool:
        if word.i in self.named:
            return self.named[word.i] != self.actor
        if main is not None and main.lower_ in _PERSONAL and word.lower_ in _THIRD_PERSON:
            return word.lower_ != main.lower_
        return word.pos_ == "PROPN" or (word.lower_, word.tag_) in (("him", "PRP"), ("her", "PRP"))

    def _main_subject(self) -> "Token | None":
        subjects = (word for word in self.doc if word.dep_ in _SUBJECTS)
        return next((word for word in subjects if word.head.dep_ in ("ROOT", "ccomp")), None)

    def _is_negated(self, verb: "Token") -> bool:
        if _child(verb, "neg"):
            return True
        # "Does not stop or turn", "does not try to run".
        is_bare = verb.tag_ == "VB" and not _child(verb, *_SUBJECTS)
        shares = is_bare and verb.dep_ in ("xcomp", "conj")
        return shares and self._is_negated(verb.head)

    def _target(self, verb: "Token") -> tuple["Token | None", str | None]:
        objects = [child for child in verb.children if child.dep_ in ("dobj", "dative")]
        # "Walks over to Ben" hangs its preposition on the adverb.
        between = (child for child in verb.children if child.dep_ in ("advmod", "prep"))
        for link in (child for word in (verb, *between) for child in word.children):
            if link.dep_ in ("prep", "dative") and link.lower_ in _AIMING:
                objects += (child for child in link.children if child.dep_ == "pobj")
        owners = [owner for word in objects if (owner := _child(word, "poss"))]
        for word in objects + owners:
            if other := self._other(word):
                return word, other
        return None, None

    def _other(self, word: "Token") -> str | None:
        """The other character that a word means: by name, or as the last one in the sentence."""
        if word.tag_ == "PRP" and word.lower_ in ("him", "her"):
            others = [who for at, who in self.named.items() if at < word.i and who != self.actor]
            return others[-1] if others else None
        named = self.named.get(word.i)
        return None if named == self.actor else named
