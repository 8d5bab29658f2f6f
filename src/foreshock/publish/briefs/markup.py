"""Checking what a template wrote: it may load nothing, run nothing, and leave nothing open.

The verdicts follow the template's text, so an unclosed element could hide them.
"""

import re
from html.parser import HTMLParser

from foreshock.errors import InputError

_CLOSED = {
    *("a", "abbr", "b", "blockquote", "caption", "code", "div", "dl", "em", "figcaption", "figure"),
    *("h1", "h2", "h3", "h4", "i", "ol", "pre", "section", "small", "span", "strong", "sub", "sup"),
    *("table", "u", "ul", "svg", "g", "text", "circle", "line", "polygon", "polyline", "rect"),
}
_MAY_STAY_OPEN = {"br", "hr", "img", "p", "li", "dt", "dd", "thead", "tbody", "tr", "td", "th"}
_LOADS = re.compile(r"url\s*\(|image(-set)?\s*\(|\\", re.IGNORECASE)
_END = "end-of-template"


class _Checker(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open: list[str] = []
        self.ended = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.ended = tag == _END
        if tag not in _CLOSED | _MAY_STAY_OPEN | {_END}:
            raise InputError(f"A brief cannot hold a <{tag}> element.")
        for name, value in attrs:
            if _reaches_out(tag, name, value or ""):
                raise InputError(
                    f"A brief loads and runs nothing, so <{tag}> cannot have this `{name}`. "
                    "Give a picture as a data: address."
                )
        if tag in _CLOSED:
            self.open.append(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag not in _MAY_STAY_OPEN and self.open[-1:] != [tag]:
            raise InputError(f"</{tag}> closes nothing, or not the element opened last.")
        if tag in _CLOSED:
            self.open.pop()


def _reaches_out(tag: str, name: str, value: str) -> bool:
    if name == "src":
        return not value.startswith(("data:image/png", "data:image/jpeg"))
    if name == "href":
        return tag != "a" or not value.startswith(("https://", "http://", "mailto:", "#"))
    return name.startswith("on") or name in ("srcset", "background") or bool(_LOADS.search(value))


def check_markup(html: str) -> None:
    checker = _Checker()
    checker.feed(f"{html}<{_END}>")
    if checker.open or not checker.ended:
        left = f"<{checker.open[-1]}>" if checker.open else "A comment or a tag"
        raise InputError(f"{left} is never closed.")
