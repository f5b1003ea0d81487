"""How much each token speaks for table talk (above zero) or for story (below).

A weight is roughly a log odds. Three is enough to turn a short line, and one needs company.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from warehouse.text import english, verbs
from warehouse.text.tokens import Index, Mask, Tokens
from warehouse.text.vocabulary import Kind

# Every other word counts a little for story, so one cue does not turn a long paragraph.
_ORDINARY_WORD = -0.08
_WORDS = {
    4.0: """
        ooc occ gm gms dm dms npc npcs pcs xp hp dc ac dmg bab aoo aoos init crit crits reroll
        rerolls rerolled re-roll modifier modifiers debuff homebrew errata rulebook metagame
        retcon rp rping roleplay irl rl lol lmao rofl btw imo imho afaik iirc fyi nvm idk tbh brb
        afk thx pls plz oops whoops tapatalk iphone pbp""",
    2.5: """
        post posts posting posted thread threads forum forums initiative dice bonus bonuses
        penalty feat feats stats stat hitpoints squares players campaign edit edited typo
        sorry apologies thanks haha okay ok yeah yep nope guys anyways weekend update updated
        cantrip proficiency perception acrobatics athletics persuasion stealth deception
        intimidation arcana successes untrained encounter sheet sheets""",
    1.5: """
        roll rolls character characters player rule rules turn round rounds check checks damage
        skill skills level tag please game session page book total talent result success
        insight reflex fortitude melee ranged attack attacks action actions points rolled
        assuming assume technically basically guess scene pm""",
    0.15: "you your",
    -0.6: "he she his her him himself herself",
    -0.3: "their toward towards eyes face voice slowly",
}
_PAIRS = {
    4.0: """
        standard+action move+action swift+action free+action bonus+action full-round+action
        minor+action hit+points hit+point saving+throw force+point fate+point skill+check
        sent+from last+modified last+edited character+sheet my+character your+character my+post
        my+turn your+turn your+roll my+roll real+life
        nat+1 nat+20 take+10 taking+10 take+20 taking+20""",
    2.0: """
        's+turn let+me to+hit a+roll to+roll i+forgot i+meant i+assume i+guess i+rolled you+guys
        next+round this+round""",
    1.2: "if+you you+may do+you did+you can+you could+you are+you you+want is+there does+anyone",
}
_PERSONAL = {1.5: "i my me im ive", 0.5: "we our us"}
_RECOUNTING = english.words("was had could knew")
_DICE = r"^\d*d(?:2|3|4|6|8|10|12|20|100|f)(?:x\d*|k[hl]?\d*)?$"
_DICE_WEIGHT = 4.0
_LINK_WEIGHT = 4.0
_MENTION_WEIGHT = 2.0
_NUMBER_WEIGHT = 0.7
_QUESTION_WEIGHT = 0.7
_LABEL_WEIGHT = 1.0
# "Ana nods" is story, whatever else the line holds.
DEED_WEIGHT = -1.0


def _by_spelling(tokens: Tokens, weights: dict[float, str]) -> NDArray[np.float32]:
    table = {word: weight for weight, words in weights.items() for word in english.words(words)}
    found = tokens.vocabulary.lower.replace_strict(table, default=0, return_dtype=pl.Float32)
    return found.to_numpy(writable=True)


def weigh_tokens(tokens: Tokens, in_character: Mask) -> NDArray[np.float32]:
    lower, kinds = tokens.vocabulary.lower, tokens.vocabulary.kinds
    weight = _by_spelling(tokens, _WORDS)
    weight[(weight == 0) & (kinds & int(Kind.WORD) != 0)] = _ORDINARY_WORD
    weight[kinds & int(Kind.DIGITS) != 0] = _NUMBER_WEIGHT
    weight[lower.str.contains(_DICE).to_numpy()] = _DICE_WEIGHT
    weight[lower.str.contains(r"^https?://|^www\.").to_numpy()] = _LINK_WEIGHT
    weight[(lower == "@member").to_numpy()] = _MENTION_WEIGHT
    weight[lower.str.contains(r"\?").to_numpy()] = _QUESTION_WEIGHT
    weight[(lower == ":").to_numpy()] = _LABEL_WEIGHT
    by_token = weight.take(tokens.spelling)

    personal = _by_spelling(tokens, _PERSONAL)
    at = np.flatnonzero((personal > 0).take(tokens.spelling))
    at = at[~in_character[at]]
    # Even those who write "she" for their character slip into "I draw my sword".
    declared = tokens.spelled({"i"}, at) & tokens.spelled(verbs.DEEDS, at + 1)
    by_token[at] = np.where(declared, DEED_WEIGHT, personal[tokens.spelling[at]])

    # The subject "Ana" or "she" makes a verb of "rolls", "checks" and "attacks".
    verb = np.flatnonzero(tokens.spelled(verbs.FINITE))
    named = tokens.has(Kind.CAPITAL, verb - 1) & ~tokens.has(Kind.FUNCTION, verb - 1)
    by_token[verb[named | tokens.spelled({"he", "she"}, verb - 1)]] = DEED_WEIGHT
    # So, less surely, is any line that opens with a name and a verb.
    opener = np.append(0, tokens.where(Kind.BREAK) + 1)
    opener = opener[opener < tokens.first_of_text[-1]]
    person = tokens.has(Kind.CAPITAL, opener) & ~tokens.has(Kind.ORDINARY | Kind.SHOUTED, opener)
    person &= tokens.has(Kind.VERB_LIKE, opener + 1) & ~tokens.has(Kind.CAPITAL, opener + 1)
    by_token[opener[person]] += DEED_WEIGHT

    number = tokens.where(Kind.DIGITS)
    signed = tokens.spelled({"+", "="}, number - 1)
    signed |= (
        tokens.spelled({"-"}, number - 1) & tokens.glued(number - 1) & ~tokens.glued(number - 2)
    )
    by_token[number[signed]] = _DICE_WEIGHT

    for pair_weight, pairs in _PAIRS.items():
        listed = [pair.split("+") for pair in pairs.split()]
        at = np.flatnonzero(tokens.spelled({first for first, _ in listed}))
        at = at[tokens.spelled({second for _, second in listed}, at + 1)]
        found = lower.gather(tokens.spelling[at]) + "+" + lower.gather(tokens.spelling[at + 1])
        by_token[at[found.is_in(pairs.split()).to_numpy()]] += pair_weight
    return by_token


def told_in_first_person(tokens: Tokens, spoken: Mask, writer_of_text: Index) -> Mask:
    """For each text, whether its writer's deeds are more often those of "I" than of anyone else."""
    verb = np.flatnonzero(tokens.spelled(verbs.DEEDS | _RECOUNTING) & ~spoken)
    first = tokens.spelled({"i"}, verb - 1)
    third = tokens.has(Kind.CAPITAL, verb - 1) & ~tokens.has(Kind.FUNCTION, verb - 1)
    third = (third | tokens.spelled({"he", "she"}, verb - 1)) & ~tokens.spelled(
        verbs.BASE_FORMS - verbs.FINITE, verb
    )
    writer, writers = writer_of_text[tokens.text_of(verb)], writer_of_text.max(initial=0) + 1
    as_i, as_others = (np.bincount(writer[who], minlength=writers) for who in (first, third))
    # A first-person story has other people in it, so "I" need not have the most.
    return np.asarray((2 * as_i > as_others)[writer_of_text])
