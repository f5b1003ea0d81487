"""Who does what to whom: events, interactions and distinctive verbs, from spaCy's parser."""
