"""Makes other people's text safe to put in a line of ours."""

from seamline.processor.lazy_regex import lazy_regex

# Controls, line separators, direction overrides and lone surrogates. Joiners stay: scripts need them.
_UNSAFE = lazy_regex("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def one_line(text: str, width: int = 300) -> str:
    """At most `width` characters, none of which can move the cursor, start a line or reorder text."""
    if len(text) <= width and text.isprintable():
        return text
    shown = _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text[: width + 1])
    return shown if len(shown) <= width else shown[: width - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
