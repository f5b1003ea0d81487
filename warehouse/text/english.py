"""English word classes that the rules consult. All entries are lower case."""

from functools import cache
from pathlib import Path

import polars as pl

LEXICON_FILE = Path(__file__).with_name("lexicon.tsv.gz")


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


@cache
def lexicon() -> pl.DataFrame:
    """Each `word` and its `kind`: "word", "both" if it is also a name, "name" if it mostly is."""
    return pl.read_csv(LEXICON_FILE, separator="\t", infer_schema=False, quote_char=None)


@cache
def _ordinary_words() -> frozenset[str]:
    return frozenset(lexicon().filter(pl.col("kind") != "name")["word"].to_list()) | FUNCTION_WORDS


def is_ordinary(word: str) -> bool:
    """Whether the word, or each part of a hyphenated one, has a meaning besides being a name."""
    known = _ordinary_words()
    return all(part in known for part in word.lower().replace("’", "'").split("-"))


@cache
def _words_that_are_names() -> frozenset[str]:
    return frozenset(lexicon().filter(kind="both")["word"].to_list())


def is_also_name(word: str) -> bool:
    """Whether an ordinary word is a name too, like Hope or Ash."""
    return word.lower() in _words_that_are_names()


def is_name_like(word: str) -> bool:
    """Whether the word could be someone's name without any further sign."""
    return not is_ordinary(word) or is_also_name(word)


DETERMINERS = words("""
    a an the this that these those my your his her its our their thy no any some each every
    another which whose such""")
PRONOUNS = words("""
    i you he she it we they me him us them thou thee ye there someone anyone everyone something
    anything everything nothing nobody somebody anybody everybody""")
PREPOSITIONS = words("""
    of for to in on at by from with without into onto upon over under about above below across
    after before behind beside between beyond during through throughout toward towards until
    within against among along around near since despite like off""")
INTERJECTIONS = words("""
    oh o ah aha eh ha hah haha heh hey hi hello hm hmm hmmm hmph huh um umm uh ugh er erm ooh oops
    ow ouch oi oy wow whoa yes yeah yep yup nope nah ok okay alright aye nay alas lo tis twas tsk
    shh psst argh gah mm mmm mhm lol omg btw please thanks sorry damn goodbye bye""")
CONTRACTIONS = words("""
    ain't aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't mustn't needn't
    shan't shouldn't wasn't weren't won't wouldn't y'all c'mon o'clock ma'am dont im ive cant""")
AUXILIARIES = words("""
    am is are was were be been being has have had do does did can could shall should would might
    must cannot""")
ADVERBS = words("almost often already soon seldom somehow later first alone quite rather half")
FUNCTION_WORDS = (
    DETERMINERS | PRONOUNS | PREPOSITIONS | INTERJECTIONS | CONTRACTIONS | AUXILIARIES
) | words("""
    and but or nor so yet if as than then when whenever where wherever while whilst who whom what
    whatever why how however though although because unless whether not never now here also just
    even only still too very all both either neither once thus perhaps maybe well let again
    meanwhile instead""")

ABBREVIATED_TITLES = words("""
    mr mrs ms mx dr prof st capt cpt cmdr cdr col gen lt sgt cpl pvt maj adm rev fr hon gov sen
    pres det insp supt messrs mme mlle mt ft""")
TITLES = ABBREVIATED_TITLES | words("""
    mister miss missus madam madame mademoiselle monsieur herr frau señor señora senor signor
    signora don doña sir ser dame lord lady king queen prince princess emperor empress duke duchess
    count countess earl baron baroness marquis marquess viscount squire master mistress doctor doc
    professor captain commander colonel general lieutenant sergeant corporal private major admiral
    commodore ensign marshal officer agent detective inspector constable sheriff deputy chief judge
    senator governor president chancellor mayor minister ambassador councillor councilor director
    father mother brother sister uncle aunt auntie cousin grandma grandpa granny grandmother
    grandfather saint reverend bishop pope cardinal elder priest priestess nurse coach headmaster
    headmistress sensei sultan pharaoh tsar warden viscountess warlord supervisor""")
# Never end a sentence.
ABBREVIATIONS = ABBREVIATED_TITLES - {"ft"} | words("vs cf approx vol ch pp e.g i.e a.k.a viz")
SHORTENED_WORDS = words("""
    etc ft in lb lbs oz yd yds mi sq cu min mins sec secs hr hrs yr yrs pt pts lvl lv avg est dept
    govt univ misc esp incl inc co corp ltd bros ave blvd rd apt jan feb aug sept oct nov dec""")
# A phrase that stops at one of these is unfinished, unlike one that stops at "her" or "around".
NEED_AN_OBJECT = words("""
    a an the my your its our their thy every of for to in on at by from with into onto upon about
    toward towards against among between like""")
NAME_SUFFIXES = words("jr sr ii iii iv esq phd")
PARTICLES = words("de del della di da du des la le van von der den ter bin ibn al el ap mac af")

CALENDAR = words("""
    january february march april may june july august september october november december monday
    tuesday wednesday thursday friday saturday sunday mondays tuesdays wednesdays thursdays fridays
    saturdays sundays christmas easter halloween thanksgiving""")
BEFORE_A_DATE = words("in last next early late since until during every mid")
# Capitalised, yet they name no one person or place.
PEOPLES = words("""
    english british french german spanish italian irish scottish scotch scots welsh dutch danish
    swedish norwegian finnish polish russian greek latin roman turkish portuguese swiss austrian
    hungarian belgian european american canadian mexican brazilian australian african asian indian
    chinese japanese korean thai vietnamese filipino persian arab arabic arabian egyptian hebrew
    jew jewish christian catholic protestant muslim islamic hindu buddhist puritan methodist
    baptist quaker celtic gaelic nordic norse viking saxon gothic victorian oriental caucasian
    hispanic latino latina slavic soviet nazi yankee parisian negro englishman englishmen
    englishwoman frenchman frenchmen irishman republican democrat elven elvish dwarven orcish""")
NOT_NAMES = (
    PEOPLES
    | {f"{people}s" for people in PEOPLES}
    | words("""
    god gods heaven hell providence bible mom mum dad mama mamma papa mommy daddy ma pa tv pc ai
    dna id iq gm npc ooc ic rp cs hp wip a.m p.m pm p.s chapter ph.d m.d b.a m.a b.sc m.sc""")
)

CARDINALS = words("""
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fourty fifty sixty seventy eighty
    ninety""")
MAGNITUDES = words("hundred thousand million billion trillion")

SPEECH_VERBS = words("""
    said says asked asks replied replies answered answers cried cries shouted shouts yelled yells
    whispered whispers muttered mutters murmured murmurs mumbled mumbles exclaimed exclaims called
    calls screamed screams demanded demands inquired enquired inquires questioned queried added adds
    continued continues repeated repeats responded responds retorted snapped snaps hissed hisses
    growled growls barked barks roared roars bellowed shrieked howled snarled stammered stuttered
    offered suggested suggests insisted protested pleaded begged ordered commanded announced
    declared remarked observed explained interrupted echoed wondered wonders mused teased urged
    warned agreed admitted gasped squeaked squealed wailed blurted spat chirped greeted prompted
    told tells thought say ask""")
# Verbs whose subject is nearly always a person: "Hope nodded", but "Rain fell".
PERSON_VERBS = words("""
    said says asked asks replied replies muttered mumbled exclaimed shouted yelled nodded nods
    smiled smiles grinned grins laughed laughs chuckled giggled smirked frowned frowns shrugged
    shrugs sighed sighs glanced glances stared stares blinked winced flinched knelt hesitated
    walked walks thought knew wondered decided noticed listened scowled glared snorted""")
IRREGULAR_PAST = words("""
    arose ate awoke beat became began beheld bent bet bid bit bade bled blew bore bought bound broke
    brought built burnt burst came cast caught chose clung cost crept cut dealt dove drank dreamt
    drew drove dug dwelt fed fell felt fled flew flung forbade foresaw forgave forgot fought found
    froze gave got grew ground heard held hid hit hung hurt kept knelt knew laid lay leant leapt
    learnt led left lent let lit lost made meant met mistook overcame overheard overtook paid put
    quit ran rang read rebuilt rode rose said sang sank sat saw sent set shed shone shook shot
    shrank shut slept slew slid slung slunk smelt snuck sold sought spat sped spent split spoke
    sprang spread spun stole stood strode struck stuck stung swam swept swore swung taught thought
    threw thrust told took tore trod understood undid went wept withdrew woke won wore wound wove
    wrote wrung will may""")


def inflections(word: str) -> set[str]:
    """The word's regular inflections, in both -ize and -ise spellings. Some are not English."""
    word = word.lower()
    stems = {word}
    if word.endswith(("ize", "ise")):
        stems = {word[:-3] + "ize", word[:-3] + "ise"}
    forms = set(stems)
    for stem in stems:
        if stem.endswith("e"):
            forms |= {stem + "s", stem + "d", stem[:-1] + "ing"}
        elif stem.endswith("y") and stem[-2:-1] not in "aeiou":
            forms |= {stem[:-1] + "ies", stem[:-1] + "ied", stem + "ing"}
        else:
            plural = "es" if stem.endswith(("s", "x", "z", "ch", "sh")) else "s"
            forms |= {stem + ending for ending in (plural, "ed", "ing")}
            forms |= {stem + stem[-1:] + ending for ending in ("ed", "ing")}
    return forms
