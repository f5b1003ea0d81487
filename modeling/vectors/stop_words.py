"""English function words, in lower case, with the pieces that tokenisers cut off contractions."""

_GROUPS = (
    "a an the this that these those each every either neither some any no all both another other",
    "such what which whose whatever whichever many much more most few less least several own same",
    "i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his",
    "himself she her hers herself it its itself they them their theirs themselves who whom whoever",
    "one someone somebody something anyone anybody anything everyone everybody everything nobody",
    "nothing none others",
    "am is are was were be been being have has had having do does did doing can cannot could may",
    "might must shall should will would ought",
    "about above across after against along among around as at before behind below beneath beside",
    "besides between beyond by despite down during except for from in inside into near of off on",
    "onto out outside over per since through throughout till to toward towards under until up upon",
    "via with within without",
    "and but or nor so yet if because although though while whereas unless whether than when",
    "whenever where wherever why how however then thus therefore",
    "not never also again already always almost ever even just only quite rather too very still",
    "here there now once often else perhaps",
    "n't 's 'm 're 've 'd 'll ca wo s t m re ve d ll",
    "i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's he'd he'll she's",
    "she'd she'll it's it'd it'll they're they've they'd they'll that's there's who's what's let's",
    "isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't can't couldn't won't",
    "wouldn't shouldn't mustn't ain't",
)

STOP_WORDS = frozenset(word for group in _GROUPS for word in group.split())
