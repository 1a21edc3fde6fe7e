"""Secrets and email addresses are replaced as telemetry is read, so nothing later can repeat them.

The stand-in holds a keyed hash of the value. Two mentions of one address still compare equal, and
two addresses still differ.
"""

import re
from hashlib import blake2b

from opentelemetry.proto.common.v1.common_pb2 import AnyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource

from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text

_LETTER = r"\wÀ-ɏ"
_ESCAPED_LETTER = r"\\{1,4}u0(?:0[c-fC-F]|1[0-9a-fA-F])[0-9a-fA-F]"
_ESCAPE = lazy_regex(r"(?<=\\)(?:[bfnrt]|u[0-9a-fA-F]{4})")
_EMAIL = lazy_regex(
    # The second test passes over our own stand-in, so that masking twice changes nothing.
    rf"(?<![{_LETTER}.+-])(?!(?<=\*\*\*)[0-9a-f]{{8}}[@%])"
    rf"((?:[{_LETTER}.+-]{{1,64}}+|{_ESCAPED_LETTER}){{1,12}}+)(@|%40)"
    r"((?:[a-z0-9À-ɏ-]{1,63}\.){1,8}[a-z]{2,24})",
    re.A | re.I,
)
_TOKEN = lazy_regex(
    r"(?:(?<![\w-])|(?<=\\[nrt]))(?:"
    r"(?:sk|rk|pk|gsk|xai|pplx)[-_](?=[\w-]{0,200}\d)[\w-]{16,4000}"
    r"|(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|whsec_|hf_|npm_|AIza|ya29\.(?:\w\.)?)[\w-]{16,4000}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}"
    r"|eyJ[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]{8,2000}"
    r")",
    re.A,
)
_TOKEN_HINTS = (
    "k- k_ xai pplx ghp_ gho_ ghu_ ghs_ ghr_ _pat_ glpat xox whsec hf_ npm_ AIza ya29 KIA SIA eyJ".split()
)
_PRIVATE_KEY = lazy_regex(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:[\w+/=\s:,.]|-(?!----)|\\{1,4}[nr/]){0,20000}(?:-----END [A-Z ]{0,47}-----)?"
)
_LABELS = ("passw", "passphrase", "passcode", "secret", "api_key", "api-key", "apikey", "api key")
# Far more often a count of tokens, so the word alone is no reason to look closer.
_TOKEN_LABEL = lazy_regex(r"token[\\\"'*]{0,8}\s?(?:[:=]|is)")
_LABEL = (
    r"(?:password|passwd|passphrase|passcode|secret(?:[-_]?access)?(?:[-_]?key)?|api[-_ ]?key"
    r"|(?:access|auth|api|refresh)[-_ ]?token)"
)
_ENDS_IN_LABEL = lazy_regex(rf"(?:{_LABEL}|token)$", re.I)
# A quoted value is masked to its closing quote, however many layers of JSON have escaped that.
_QUOTED = lazy_regex(
    rf"({_LABEL}(?:\\{{0,7}}[\"']\s?:|\s?=)\s{{0,8}}(\\{{0,7}}[\"']))"
    r"(?!\[secret |[,:}\]])((?:(?!\2)(?:\\.|[^\\\n\"])){4,400})(?=\2)",
    re.I,
)
_LABELLED = lazy_regex(
    rf"({_LABEL}"
    r"(?:\\?[\"']\s?:\s?\\?[\"']"
    r"|(?:\*\*)?(?:\s?[:=](?:\*\*)?\s?| is:? )(?:\\?[\"'])?(?=\S{0,60}[\d!@#$%^&*]))"
    # Many things are called a token. One that is long and has a digit may well be a credential.
    r"|token(?:\\?[\"'])?\s?[:=]\s?(?:\\?[\"'])?(?=[\w.~+/=-]{20})(?=[\w.~+/=-]{0,200}\d))"
    r"(?![`*]{0,2}\[secret )([^\s\"'\\]{3,4000}[^\s\"'\\.,;])",
    re.I,
)
_BEARER = lazy_regex(r"((?:[Bb]earer|Basic) )(?=[\w.~+/-]{0,200}[\d=])([\w.~+/=-]{16,4000})", re.A)
_URL_PASSWORD = lazy_regex(r"(://[^\s:/@\"']{0,100}:)([^\s/\"']{1,200})(?=@)")
_CARD = lazy_regex(
    r"[3-6](?:(?<![\w.-][3-6])|(?<=\\[nrt][3-6]))"
    r"(?:\d{3}([ -]?)\d{4}\1\d{4}\1\d{4}|(?<=3)[47]\d\d([ -]?)\d{6}\2\d{5})(?![\w-])",
    re.A,
)
STAND_IN = lazy_regex(r"\[secret [0-9a-f]{8}\]|[^\s*]?\*\*\*[0-9a-f]{8}(?=@|%40)")
_WITH_LAST_DIGITS = lazy_regex(rf"({STAND_IN.pattern})( \d{{4}})?")
_JSON_KEY_END = lazy_regex(r'(\\{0,12}")\s?:\s?$')


class Masker:
    def __init__(self, key: bytes) -> None:
        self._key = key
        self.mask = by_text(self._mask)

    def digest(self, text: str, size: int = 8) -> str:
        return blake2b(text.encode(errors="replace"), key=self._key, digest_size=size).hexdigest()

    def resource(self, serialized: bytes) -> bytes:
        """A resource can hold a command line. Names stay, since backends file a span by them."""
        resource = Resource.FromString(serialized)
        for pair in resource.attributes:
            if not pair.key.endswith(".name"):
                self._mask_value(pair.value, pair.key)
        return resource.SerializeToString(deterministic=True)

    def _mask_value(self, value: AnyValue, label: str) -> None:
        if text := value.string_value:
            labelled = _ENDS_IN_LABEL.search(label)
            value.string_value = self._secret(text) if labelled else self.mask(text)
        label = ""
        for item in value.array_value.values:
            flag = item.string_value if item.string_value.startswith("-") else ""
            self._mask_value(item, label)
            label = flag
        for pair in value.kvlist_value.values:
            self._mask_value(pair.value, pair.key)

    def _mask(self, text: str) -> str:
        if not text.isascii():
            # An escape can spell half of a surrogate pair, which neither UTF-8 nor SQLite can hold.
            text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        if "PRIVATE KEY" in text:
            text = _PRIVATE_KEY.sub(lambda found: self._secret(found[0]), text)
        if any(map(text.__contains__, _TOKEN_HINTS)):
            text = _TOKEN.sub(lambda found: self._secret(found[0]), text)
        if "earer " in text or "Basic " in text:
            text = _BEARER.sub(self._after_label, text)
        lower = text.lower()
        if any(map(lower.__contains__, _LABELS)) or _TOKEN_LABEL.search(lower):
            text = _QUOTED.sub(lambda found: found[1] + self._secret(found[3]), text)
            text = _LABELLED.sub(self._after_label, text)
        if "@" in text or "%40" in text:
            text = _EMAIL.sub(self._email, _URL_PASSWORD.sub(self._after_label, text))
        return _CARD.sub(self._card, text)

    def _secret(self, value: str) -> str:
        return f"[secret {self.digest(value, 4)}]"

    def _after_label(self, found: re.Match[str]) -> str:
        return found[1] + self._secret(found[2])

    def _email(self, found: re.Match[str]) -> str:
        name, at, domain = found.groups()
        # In JSON text, the letters of an escape such as \n sit right against the address.
        escape = _ESCAPE.match(found.string, found.start())
        kept = escape[0] if escape else ""
        mailbox = re.sub(_ESCAPED_LETTER, lambda each: chr(int(each[0][-4:], 16)), name[len(kept) :]).lower()
        return f"{kept}{self._mailbox(mailbox)}{at}{domain}"

    def _mailbox(self, mailbox: str) -> str:
        return f"{mailbox[:1]}***{self.digest(mailbox, 4)}"

    def _card(self, found: re.Match[str]) -> str:
        digits = re.sub(r"\D", "", found[0])
        luhn = sum(sum(divmod(int(d) * (1 + i % 2), 10)) for i, d in enumerate(reversed(digits)))
        if luhn % 10:
            return found[0]
        # In place of a JSON number, the stand-in needs quotes, or the whole document would not parse.
        key = _JSON_KEY_END.search(found.string[max(0, found.start() - 12) : found.start()])
        quote = key[1] if key else ""
        return f"{quote}{self._card_number(digits)}{quote}"

    def _card_number(self, digits: str) -> str:
        return f"{self._secret(digits)} {digits[-4:]}"


class RememberingMasker(Masker):
    """For files, which hold the originals anyway. It keeps them in memory, so that a fork can send them."""

    def __init__(self, key: bytes) -> None:
        super().__init__(key)
        self._originals: dict[str, str] = {}
        self._whole: dict[str, str] = {}

    def unmask(self, text: str) -> str:
        return self._whole.get(text) or _WITH_LAST_DIGITS.sub(self._original, text)

    def _original(self, found: re.Match[str]) -> str:
        return self._originals.get(found[0]) or self._originals.get(found[1], found[1]) + (found[2] or "")

    def _mask(self, text: str) -> str:
        masked = super()._mask(text)
        # A stand-in does not show an address's capitals, or the spaces in a card's number.
        if masked != text and self.unmask(masked) != text and STAND_IN.search(masked):
            self._whole.setdefault(masked, text.encode(errors="replace").decode())
        return masked

    def _secret(self, value: str) -> str:
        return self._remembered(super()._secret(value), self.unmask(value))

    def _mailbox(self, mailbox: str) -> str:
        return self._remembered(super()._mailbox(mailbox), mailbox)

    def _card_number(self, digits: str) -> str:
        return self._remembered(super()._card_number(digits), digits)

    def _remembered(self, stand_in: str, original: str) -> str:
        self._originals.setdefault(stand_in, original)
        return stand_in
