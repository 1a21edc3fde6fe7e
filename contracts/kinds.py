"""Kinds of value that a contract can ask for or bar.

The SDK sees a value itself, and the processor sees the stand-in that masking left. Each test knows both.
"""

import re
from collections.abc import Callable

_STAND_IN = r"\[secret [0-9a-f]{8}\]"
_CARD_STAND_IN = rf"{_STAND_IN} \d{{4}}(?!\d)"
_SECRET_LABEL = (
    r"(?i:password|passwd|passphrase|passcode|secret(?:[-_]?access)?(?:[-_]?key)?|api[-_ ]?key"
    r"|(?:access|auth|api|refresh)[-_ ]?token)"
)
_SECRET = (
    rf"(?!{_CARD_STAND_IN}){_STAND_IN}|-----BEGIN [A-Z ]{{0,30}}PRIVATE KEY"
    r"|(?<![\w-])(?:(?:sk|rk|gsk|xai|pplx)[-_](?=[\w-]{0,200}\d)[\w-]{16}|(?:AKIA|ASIA)[A-Z0-9]{16}"
    r"|(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|whsec_|hf_|npm_|AIza|ya29\.)[\w.-]{16}"
    r"|eyJ[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]{8})"
    r"|(?:[Bb]earer|Basic) (?=[\w.~+/-]{0,200}[\d=])[\w.~+/=-]{16}"
    r"|://[^\s:/@]{0,100}:[^\s/@]{1,200}@"
    rf"|{_SECRET_LABEL}(?:\s?[:=]\s?| is )(?=\S{{0,60}}[\d!@#$%^&])\S{{4}}"
)
_CARD = r"(?<![\w.-])(?:[3-6]\d{3}([ -]?)\d{4}\1\d{4}\1\d{4}|3[47]\d\d([ -]?)\d{6}\2\d{5})(?![\w-])"
_IBAN = r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b"
_PHONE = (
    r"(?<![\w+.-])(?:\+[1-9](?:[ ().-]{0,2}\d){8,14}"
    r"|\(\d{3}\) ?\d{3}[ .-]\d{4}|\d{3}([.-])\d{3}\1\d{4})(?![\w-])"
)

SECRET_FIELD = re.compile(rf"{_SECRET_LABEL}$")
"""The name of a field whose text is a secret, whatever it looks like."""


def _has(pattern: str) -> Callable[[str], bool]:
    # Compiled at first use, by `re`'s own cache: most contracts name no kind, and the SDK must import fast.
    return lambda text: re.search(pattern, text) is not None


def _has_card(text: str) -> bool:
    numbers = (re.sub(r"\D", "", found[0]) for found in re.finditer(_CARD, text, re.A))
    return bool(re.search(_CARD_STAND_IN, text)) or any(map(_passes_luhn, numbers))


def _passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(d) * (1 + i % 2), 10)) for i, d in enumerate(reversed(digits))) % 10 == 0


def _has_iban(text: str) -> bool:
    codes = (found.replace(" ", "") for found in re.findall(_IBAN, text, re.A))
    return any(int("".join(str(int(each, 36)) for each in code[4:] + code[:4])) % 97 == 1 for code in codes)


KINDS: dict[str, Callable[[str], bool]] = {
    "email": _has(r"@(?<=[\w+-]@)(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24}\b"),
    "secret": _has(_SECRET),
    "card": _has_card,
    "iban": _has_iban,
    "phone": _has(_PHONE),
    "ssn": _has(r"(?<![\w-])(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?![\w-])"),
    "url": _has(r"https?://\w"),
}
