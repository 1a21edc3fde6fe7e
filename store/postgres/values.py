"""Text as PostgreSQL holds it. It allows no NUL, and no column of both text and bytes.

U+0001 is the escape. Escaped text sorts as the original does, and the escape of a prefix is a prefix.
"""

BYTES = "\x01\x03"
"""Starts text that stands for bytes."""


def escaped(text: str) -> str:
    if "\x01" in text or "\0" in text:
        return text.replace("\x01", "\x01\x02").replace("\0", "\x01\x01")
    return text


def as_text(content: bytes) -> str:
    return BYTES + escaped(content.decode("latin-1"))


def restored(text: str) -> str | bytes:
    if "\x01" not in text:
        return text
    plain = text.removeprefix(BYTES).replace("\x01\x01", "\0").replace("\x01\x02", "\x01")
    return plain.encode("latin-1") if text.startswith(BYTES) else plain
