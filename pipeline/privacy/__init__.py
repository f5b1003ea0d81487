"""What keeps members out of releases: pseudonyms, masks, and a search for what they missed."""

# Part of a release's version: raise it when these rules change what they write.
RULES_VERSION = 4
