"""Tell a link to a member's profile from any other link."""

import re

_PROFILE = re.compile(
    r"[/?](?:users?|u|members?|profile)/[^/]+/?(?:[?#].*)?$"
    r"|mode=viewprofile|member\.php|action=profile|showuser="
)


def links_to_member(address: str, shown: str) -> bool:
    """Whether the `shown` text of a link is a member's name."""
    return bool(_PROFILE.search(address[:500])) and 0 < len(shown) <= 60 and "://" not in shown
