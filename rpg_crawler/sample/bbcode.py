"""The few BBCode tags that the sample forum shows. Any other tag stays as text."""

import re
from functools import lru_cache
from html import escape, unescape

from rpg_crawler.sample.board import slug

_TAG = re.compile(r"\[(/?)(b|i|u|h[1-3]|center|hider|quote)(?:=([^\]\n]*))?\]|\[@([^\]\n]+)\]")


@lru_cache(maxsize=8_192)
def render(text: str) -> str:
    pieces: list[str] = []
    unclosed: list[tuple[str, str, int]] = []
    source, done = escape(text, quote=False), 0
    for found in _TAG.finditer(source):
        closes, name, argument, member = found.groups()
        pieces += source[done : found.start()], _mention(member) if member else found[0]
        done = found.end()
        if name and not closes:
            unclosed.append((name, argument or "", len(pieces) - 1))
        elif name and unclosed and unclosed[-1][0] == name:
            name, argument, start = unclosed.pop()
            pieces[start], pieces[-1] = _element(name, argument)
    html = "".join(pieces) + source[done:]
    return html.replace("\r\n", "\n").replace("\n", "<br>")


def _mention(member: str) -> str:
    return f'<a class="bb-mention" href="/users/{slug(unescape(member))}">@{member}</a>'


def _element(name: str, argument: str) -> tuple[str, str]:
    if name == "quote":
        source = _mention(argument[1:]) if argument.startswith("@") else argument
        footer = f"<footer>{source}</footer>" if source else ""
        return '<blockquote class="bb-quote">', f"{footer}</blockquote>"
    if name == "hider":
        button = f"<div><button>{argument or 'Hider'} [+]</button></div>"
        return f'<div class="hider-panel">{button}<div class="hider-body">', "</div></div>"
    element = "span" if len(name) == 1 else "div"
    return f'<{element} class="bb-{name}">', f"</{element}>"
