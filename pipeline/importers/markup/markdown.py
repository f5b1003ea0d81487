"""Markdown, with Discord's additions. Only the marks go: all else stays as it was typed."""

import re
from collections.abc import Iterator

import pyromark

from warehouse.members.spans import MENTION, Edit, Span, rewrite

# Polars reads these three. *Stars* alone are no sure sign, since players type them anywhere.
SURE_SIGN = (
    r"(?m)(?:^|[^\w*])(?:\*\*\*?[\w\"“'\[][^*\n]*\*\*|__[\w\"“'][^_\n]*[^\s_]__(?:\W|$)"
    r"|~~[\w\"“'][^~\n]*~~|\|\|[\w\"“'][^|\n]*\|\|)|\]\(https?://[^\s)]+\)|^```"
)
ANY_SIGN = r"(?m)[*_`\\]|~~|\|\||\]\(|<http|^ ?(?:>|#|-# )"
DISCORD_SIGN = r"<(?:@[!&]?|#|a?:\w+:|t:)[0-9]+(?::\w)?>"

_DISCORD_CODE = re.compile(r"<(?:(@[!&]?|#)|a?(:\w+:)|t:)[0-9]+(?::\w)?>")
# These reach to the end of their line, whatever CommonMark says, and keep no indented code.
_LINE_START = re.compile(
    r"(?m)^(?: ?(?P<rest>>>> )|(?P<quote>(?: ?>(?: |$))+)|```[\w+-]*$\n?|(?P<indent>[ \t]+))?"
    r"(?:(?:#{1,6}|-#) |\* (?=[^\s*][^*\n]*$))?"
)
_HAS_LINE_START = re.compile(r"\n(?:[ \t>#]|-#|\* |```)")
_SPOILER = re.compile(r"\|\|(?=[^\s|])(?:[^|]|\|(?!\|))++\|\|")
_ESCAPE_OR_ADDRESS = re.compile(r"\\([!-/:-@\[-`{-~])|<(https?://[^\s<>]+)>")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
# Discord takes `**` for bold whatever touches it, as in **Name:**Mira.
_BESIDE_BOLD = re.compile(r"[ -'+-/:-?](?:(?=\*\*(?!\*))|(?<=(?<!\*)\*\*.))")
_LONE_TILDE = re.compile(r"(?<!~)~(?!~)")
_MARK_WIDTHS = {"Emphasis": 1, "Strong": 2, "Strikethrough": 2}
_PARSER = pyromark.Markdown(options=pyromark.Options.ENABLE_STRIKETHROUGH)


def read_discord_codes(text: str, spans: list[Span]) -> tuple[str, list[Span]]:
    """Mentions by id, channels, emoji and times, as Discord's API writes them."""
    if "<" not in text:
        return text, spans
    shown = {None: "", "#": "#channel", "@&": "@role"}
    edits = [
        (*code.span(), code[2] or shown.get(code[1], MENTION))
        for code in _DISCORD_CODE.finditer(text)
    ]
    return rewrite(text, spans, edits)


def read(text: str, spans: list[Span]) -> tuple[str, list[Span]]:
    spans = list(spans)
    edits: list[Edit] = []
    inline = text
    if _HAS_LINE_START.search("\n" + text):
        edits += _line_edits(text, spans)
        inline = _LINE_START.sub(lambda start: re.sub(".", ".", start[0]), text)
    edits += _inline_edits(text, _shadow(inline), spans)
    if "||" in text:
        for spoiler in _SPOILER.finditer(text):
            start, end = spoiler.span()
            edits += (start, start + 2, ""), (end - 2, end, "")
            spans.append(Span(kind="spoiler", start=start, end=end, member=None))
    if "\\" in text or "<" in text:
        edits += [(*each.span(), each[1] or each[2]) for each in _ESCAPE_OR_ADDRESS.finditer(text)]
    return rewrite(text, spans, edits) if edits else (text, spans)


def _shadow(text: str) -> str:
    """What the parser is shown: a text of the same length, in ASCII since it counts bytes."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda found: "a" if found[0].isalnum() else ".", text)
    if "~" in text:
        text = _LONE_TILDE.sub(".", text)
    if "**" in text:
        text = _BESIDE_BOLD.sub("a", text)
    return text.replace("<", ".")  # No HTML is left, but <static> may be.


def _line_edits(text: str, spans: list[Span]) -> Iterator[Edit]:
    quotes: list[Span] = []
    for start in _LINE_START.finditer(text):
        if start["rest"] or start["quote"]:
            line_end = text.find("\n", start.end())
            end = len(text) if start["rest"] or line_end < 0 else line_end
            if quotes and quotes[-1]["end"] + 1 >= start.start():
                quotes[-1]["end"] = max(end, quotes[-1]["end"])
            else:
                quotes.append(Span(kind="quote", start=start.start(), end=end, member=None))
        if start[0] != (start["indent"] or ""):
            yield *start.span(), ""
    if quotes and quotes[0]["start"] == 0 and text.startswith("> [Reply to]"):
        # Tupperbox heads a reply with a mention of the member, and repeats their words.
        quotes[0]["member"] = next((span["member"] for span in spans if span["member"]), None)
    spans += quotes


def _inline_edits(text: str, shadow: str, spans: list[Span]) -> Iterator[Edit]:
    for event, place in _PARSER.events_with_range(shadow):
        if not isinstance(event, dict) or "Text" in event:
            continue
        start, end, closed = place["start"], place["end"], event.get("End")
        if "Code" in event:
            yield start, end, text[start:end].strip("`")
        elif isinstance(closed, str) and (width := _MARK_WIDTHS.get(closed)):
            yield start, start + width, ""
            yield end - width, end, ""
            if closed == "Emphasis":
                spans.append(Span(kind="emphasis", start=start, end=end, member=None))
        elif closed in ("Link", "Image") and (address := text.rfind("](", start, end)) >= 0:
            if closed == "Image":
                yield start, end, ""
            elif re.search("[:/]", text[address:end]):  # Not a belt [70cr](worn).
                yield start, start + 1, ""
                yield address, end, ""
