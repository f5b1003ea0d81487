"""Model-written stories for the tests."""

import random

HARVEST = [
    "Mara woke before dawn and walked down to the wheat field.",
    "Her brothers were already there, sharpening their scythes.",
    "They worked in a line, and the stalks fell in neat rows.",
    "By noon the sun was fierce, so they rested under a hedge.",
    "Their mother brought bread, cheese and a jug of cider.",
    "The youngest brother ate too much and complained all afternoon.",
    "They tied the sheaves and loaded them onto the cart.",
    "The old mare pulled the cart slowly up the lane.",
    "At the barn they stacked the harvest as high as the rafters.",
    "The neighbours came in the evening to see how much there was.",
    "Everyone agreed that it had been a good summer.",
    "Mara slept that night without a single dream.",
]
SETUP = "A loaded revolver lay in the drawer beside a box of bullets."
PAYOFF = "The pistol went off, and the gunshot echoed."
OTHER = "The violin played a sad melody."

PLAIN = " ".join(HARVEST)
SPANISH = "Había una vez una niña que vivía cerca del bosque. Un día salió con su cesta. No volvió."


def planted(first, second, at=(1, 11)):
    early, late = at
    return " ".join([*HARVEST[:early], first, *HARVEST[early:late], second, *HARVEST[late:]])


_PLACES = {
    "harbour": ("Ines Bram", "quay sail anchor gull tide mast net barrel"),
    "forest": ("Odo Wren", "oak moss fern stag owl thicket stream path"),
    "palace": ("Ines Casimir", "throne herald banner stair guard crown tapestry hall"),
}
_VERBS = ["watched", "passed", "studied", "approached", "noticed", "ignored"]


def game(*places, seed=0):
    """Twenty posts of three sentences in each place."""
    rng = random.Random(seed)

    def sentence(place):
        cast, things = (words.split() for words in _PLACES[place])
        one, other = rng.sample(things, 2)
        return f"{rng.choice(cast)} {rng.choice(_VERBS)} the {one} beside the {other}."

    return [" ".join(sentence(place) for _ in range(3)) for place in places for _ in range(20)]
