"""Common verbs of stories, which tell a verb from a plural and a person from a thing."""

from warehouse.text import english

# The subject of these is nearly always alive.
_OF_PEOPLE = english.words("""
    add admit agree aim answer ask attempt await beam beckon believe blink blush bow breathe cackle
    call check chuckle clutch comment consider cough crawl cringe crouch cry curse dash decide
    dodge draw drink duck eat examine exclaim exhale explain eye feel figure find flinch frown gasp
    gaze gesture giggle glance glare grab grimace grin groan growl grumble grunt guess hand hear
    hesitate holster hop hope huff hug hurry ignore inhale inspect introduce jog kick kiss kneel
    know laugh lean leap listen look lunge motion mumble murmur muse mutter nod note notice observe
    offer order pat pause peek peer pick ponder pout pray prepare punch realise realize recall
    recognise recognize relax remark remember reply respond rub salute say scan scoff scowl
    scratch scream search see shake shout shrug sigh sip sit smile smirk snarl sneak sneer snicker
    sniff snort speak spot sprint squint stare state step stride stroll study stumble swear talk
    tell thank think try understand wait walk want watch wave whisper wince wink wish wonder yawn
    yell""")
_OF_ANYTHING = english.words("""
    accept activate adjust advance allow appear approach arrive attack back begin bend bite block
    bring carry cast catch change charge choose clear climb close come continue cover cross cut
    dive do drag drop enter exit face fall fire flip fly focus follow gather get give go greet head
    help hide hit hold join jump keep knock land lay lead leave let lie lift light lower make
    manage meet move need open pass place play point pour press proceed pull push put raise reach
    read ready remain remove rest return ride rise roll run rush seem send set settle shift shoot
    show slam slash slide slip snap spin stab stand start stay stop stretch strike swing switch
    take tap throw tilt toss touch turn use wake wipe work""")
_PAST_OF_PEOPLE = english.words("""
    ate drank drew felt found heard knelt knew leant leapt said sat saw shook spoke strode swore
    thought told understood""")


def _finite(verbs: frozenset[str]) -> frozenset[str]:
    """The forms that follow "she"."""
    forms = {form for verb in verbs for form in english.inflections(verb)} - verbs
    return frozenset(form for form in forms if not form.endswith("ing"))


BASE_FORMS = _OF_PEOPLE | _OF_ANYTHING
OF_PEOPLE = _finite(_OF_PEOPLE) | _PAST_OF_PEOPLE | english.PERSON_VERBS
FINITE = OF_PEOPLE | _finite(_OF_ANYTHING) | (english.IRREGULAR_PAST - {"will", "may"}) | {"goes"}
# After "I", these are how players talk about the game.
OF_OPINION = english.words("""
    think thought guess guessed know knew hope figure figured believe want wanted need needed
    forgot meant understand agree wonder do get got say said see roll rolled""")
DEEDS = (BASE_FORMS | FINITE) - OF_OPINION
