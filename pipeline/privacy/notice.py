"""What the report and the browser tell their reader, who may be about to share them."""

HEADING = "Before you share this"
SUMMARY = (
    "It quotes real people. Authors have pseudonyms, and mentions, handles and contact details "
    "are masked, but that makes nobody anonymous."
)
WHAT_MAY_REMAIN = (
    "A search for any sentence, or an id or a link, can lead to the public post and its author.",
    "A handle that could be an ordinary word or name, such as Raven, stays unless it is a mention. "
    "So do nicknames, and the handles of people who are in none of the sources.",
    "Real names, ages, places and links that people wrote about themselves or others stay.",
    "An address or a phone number in an unusual form can be missed.",
    "A pseudonym links one writer's games and posting times.",
)
