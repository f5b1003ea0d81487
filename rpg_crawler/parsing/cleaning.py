"""Mends a served page before anything parses or archives it. Doing it twice changes nothing."""

import re

# Cloudflare hides addresses behind a key that is new in every answer.
_HIDDEN_ADDRESS = re.compile(r"<(a|span)\s[^<>]*\b__cf_email__[^<>]*>[^<>]*</\1>")
_ADDRESS_KEY = re.compile(r"(/cdn-cgi/l/email-protection)#[0-9a-f]*")
# The site draws smilies last, even inside a hider's title, and their quotes end its attribute.
_SMILIE = r'<img src="/smilies/(\w+)\.\w+">'
_SMILIES_IN_ATTRIBUTE = re.compile(rf'="[^"<>]*+(?:{_SMILIE}[^"<>]*+)+')
_RATERS = re.compile(
    r'<div [^<>]*\bclass="rater-list">(?:\s*+<div>.*?</div>)*+\s*</div>', re.DOTALL
)


def clean(html: str) -> str:
    if "email-protection" in html or "__cf_email__" in html:
        html = _ADDRESS_KEY.sub(r"\1", _HIDDEN_ADDRESS.sub("[email]", html))
    if "/smilies/" in html:
        html = _SMILIES_IN_ATTRIBUTE.sub(lambda found: re.sub(_SMILIE, r":\1", found[0]), html)
    # How many liked a post is kept, but not who did.
    return _RATERS.sub("", html) if 'class="rater-list"' in html else html
