"""The ways in which a sentence gives a term its meaning."""

import re
from typing import NamedTuple

from seamline.processor.lazy_regex import lazy_regex

_TERM, _MEANING = r"(?P<term>.{2,60}?)", r"(?P<meaning>.{3,300})$"
_IF = (
    r",? (?:only |uniquement |solo |nur )?(?:when|once|if|as soon as|after|si|s'\w+|se|quand|des qu\w*"
    r"|lorsqu\w*"
    r"|cuando|quando|wenn|sobald)\b"
)
_COUNTS_AS = (
    r"(?:counts?|qualif(?:y|ies)) as|(?:is|are) (?:considered|deemed|(?:treated|classed|classified"
    r"|counted) as)"
    r"|(?:est|sont) (?:considere|repute)\w*(?: comme)?|se consideran?|cuentan? como|conta como"
    r"|e considera[dt][oa]|gilt als|gelten als|zahlt als"
)
_SAID_OUTRIGHT = (
    rf"^{_TERM} (?:means?|(?:is|are) (?:defined|calculated|computed|measured|counted) as|refers to|stands for"
    r"|signifie|designe|significa|bedeutet|heisst|s'entend d\w+|se define como|ist definiert als|=)"
    rf"(?: that|,|:)? {_MEANING}",
    rf"^{_TERM} (?:is|are|est|es|e|ist),? (?P<meaning>(?:any(?:one|body|thing)|every(?:one|body)|those"
    r"|wer|quien|quem|chi"
    r"|(?:one|any\w*|someone|those|an?|une?|una|uma?|aquel\w*|jede\w*|ein\w*|tout\w*|tod[oa]|cualquier)"
    r"(?: \w+){0,3},? (?:who|that|which|whose|with|qui|dont|ayant|que|con|com|che|der|die|das"
    r"|mit)) .{3,300})$",
    rf"^(?:(?P<of>.{{2,50}}?) )?(?:{_COUNTS_AS}) (?P<term>(?:\S+ ){{0,3}}?\S+?){_IF}{_MEANING}",
    r"^(?:we )?(?:count|treat|consider|class|classify"
    r"|define) (?P<of>.{2,50}?) as (?P<term>(?:\S+ ){0,3}?\S+?)"
    rf"{_IF}{_MEANING}",
    rf"^(?P<meaning>.{{8,200}}?) (?:{_COUNTS_AS}) (?P<term>(?:\S+ ){{0,2}}\S+)$",
    r"^(?P<term>.{0,60}?\b(?:[qht][1-4]|fy ?\d{0,4}|quarter|season|week(?:end)?|year|hours|days|shift"
    r"|peak)) (?:runs?"
    rf"|covers?|spans?|lasts?|(?:is|are)(?= from| \w+ (?:to|through) )|va|court|lauft) {_MEANING}",
    r"^(?:entendemos por|se entiende por|entende-se por|on entend par|nous entendons par|si intende per)"
    rf" {_TERM},? (?:el|la|los|las|les?|il|[oa]s?|un[ae]?|uma?) {_MEANING}",
    r"^(?P<term>.{2,30}?)(?:是指|指的是|定义为|的定义[是为:]|的口径[是为:]|とは、?"
    r"|(?<=[\"”」])指)(?P<meaning>.{3,300})$",
    r"^(?P<meaning>.{4,100}?)(?:视为|即为|算作|才算|记为)(?P<term>.{2,10})$",
    r"^(?P<meaning>.{4,100})を(?P<term>.{2,14}?)と(?:みな|見な|定義|呼|する|します)",
)
_BY_SHAPE = (
    r"^(?P<term>.{3,40}?) (?P<meaning>(?:(?:does not|doesn't|never) include|includes|excludes) .{3,300})$",
    rf"^(?P<of>.{{3,60}}?) (?:is|are|est|esta|es|e|ist) (?P<term>(?:\S+ ){{0,2}}?\S+?){_IF}{_MEANING}",
    r"^(?P<term>.{3,40}?) (?:is|are) (?:always |reported |quoted )?(?P<meaning>(?:gross|net|inclusive"
    r"|exclusive)\b.{0,300})$",
    rf"^(?:glossary: |definitions?: )?(?P<term>[a-z]+(?:ed|ive|ent|due|ant)(?: \w+)?): {_MEANING}",
    r"^(?:we )?(?:count|treat|consider|class|classify) (?P<meaning>any\w* \D{0,30}\d.{3,80}?)"
    r" as (?P<term>\w+(?: \w+)?)(?:[:,.]|$)",
    rf"^(?:by|define|we define) {_TERM},? (?:we mean|as) {_MEANING}",
    rf"^(?P<term>.{{0,30}}[\"“'«„][\w -]{{3,40}}[\"”'»“])(?: is| are|:) {_MEANING}",
)
_PATTERNS = [(lazy_regex(each), each in _SAID_OUTRIGHT) for each in (*_SAID_OUTRIGHT, *_BY_SHAPE)]
_LEAD_IN = lazy_regex(r"[,:] |[,:](?=\W|[^\x00-\x7f])|\b(?:an?|une?|una|uma?|eine?) ")


class Term(NamedTuple):
    name: str
    context: str
    """What it is said of: the `order` in `an order is late if`."""
    meaning: str
    link: str
    is_outright: bool
    """A tool's `Requested: ...` line is a field of its record. Only a rule book defines a term so."""


def term_in(folded: str) -> Term | None:
    for pattern, is_outright in _PATTERNS:
        if found := pattern.match(folded):
            clause = re.split(r"[,:] ", f"{found.groupdict().get('of') or ''} {found['term']}")[-1]
            link = folded[found.end("term") : found.start("meaning")].strip()
            return Term(_LEAD_IN.split(found["term"])[-1], clause, found["meaning"], link, is_outright)
    return None
