"""Whether an error says that a rate limit or a quota was reached, in the words of any SDK or API."""

import re

from seamline.processor.facts.words import fold
from seamline.processor.lazy_regex import lazy_regex

_LIMITED = (
    r"rate[ _-]?limit(?!s? (?:must|is (?:not|invalid)|config|setting|polic|rule))"
    r"|too[ _-]?many[ _-]?requests"
    r"|too many (?:concurrent|simultaneous|api) (?:requests|calls|connections)|throttl(?:ed|ing)"
    r"|resource[ _]?(?:has been )?exhausted|rate exceeded|\bslowdown\b|over_query_limit|insufficient_quota"
    r"|(?:request|call|usage|api|concurrency|throughput|daily ?request)s?[ _]?limit[ _]?(?:exceeded|reached)"
    r"|throughputexceeded|request rate is (?:too )?large"
    r"|quota[ _]?(?:is |was |has been )?(?:exceeded|exhausted)"
    r"|exceeded (?:\w+ ){0,4}quota|(?:requests?|tokens?|calls?|queries) per (?:sec|min|hour|day)"
    r"|trop de requetes|zu viele anfragen|demasiadas (?:solicitudes|peticiones)|troppe richieste"
    r"|muitas (?:requisicoes|solicitacoes)|слишком много запросов"
    r"|请求过于频繁|请求过多|限流|频率超限|レート制限"
)
# By itself, 429 can be an order, a price or a line of code.
_STATUS = (
    r"(?:^\W{0,4}|(?:status|code|http\S{0,5}|error|exception|returned|received"
    r"|response|responded with)\W{1,6})"
    r"429(?![\w-]|[.,]\d| (?:rows|records|items|files|lines|bytes|results)\b)"
)
_ANYWHERE = lazy_regex(f"{_LIMITED}|{_STATUS}")
_OTHER_RESOURCE = lazy_regex(
    r"larger than max|request too large|out of memory|\boom\b|interest rate|would exceed the \w+_limit"
    r"|context[ _](?:length|window)"
    r"|\b40[0134]\W{1,3}(?:bad request|unauthori|not found)"
    r"|\b(?:invalid|unknown) (?:\w+ ){0,2}rate[ _-]?limit"
)
# These fill up, and the services that hold them also have rate limits.
_SPACE = lazy_regex(r"\bdisk\b|storage|mailbox")
_OF_RATE = lazy_regex(r"too[ _-]?many[ _-]?requests|throttl|rate[ _-]?limit")
# Addresses, files, modules and headers only name things. Every response has such headers.
_NAMES = lazy_regex(
    r"https?://\S+|\b[\w/-]{1,200}\.(?:py|js|ts|go|rs|java|rb|ya?ml|json)\b\S*|module named \S+"
    r"|\b(?:\w+-)?rate-?limit-(?:limit|remaining|reset|used|requests|tokens|input|output)[\w-]*"
)
_WHOLE_ANSWER = lazy_regex(
    r"\W{0,4}(?:(?:status|code|message|detail)\W{1,5})?(?:429\W{1,3})?"
    r"(?:too[ _]many[ _]requests|rate[ _-]?limited|rate[ _-]?limit[ _](?:exceeded|reached|hit)|throttled"
    r"|resource_exhausted|over_query_limit|quota[ _]exceeded)(?:$|[\"'.,:;!]| [(-])"
)
_REMARK = 300
_SITE = lazy_regex(r'(?:^|"(?:url|uri|link|href|endpoint)": ?")https?://(?:[^\s"/@]*@)?([\w.-]+)', re.I)
_OF_A_SERVICE = lazy_regex(r"\b(?:api[ _]key|your plan|credits|subscription)\b", re.I)
_OF_ONE_PERSON = lazy_regex(r"\b(?:for this|per)[ -](?:user|phone|recipient)\b|\buser[ -]?rate", re.I)


def is_throttled(error: str) -> bool:
    text = _NAMES.sub(" ", fold(error[:1000]))
    if _SPACE.search(text) and not _OF_RATE.search(text):
        return False
    return bool(_ANYWHERE.search(text)) and not _OTHER_RESOURCE.search(text)


def only_says_throttled(result: str) -> bool:
    """For an answer that nothing marks as an error. A page about rate limits is no refusal."""
    return len(result) <= _REMARK and bool(_WHOLE_ANSWER.match(result[:80].lower()))


def scope_of(arguments: str, refusal: str, person: str) -> str:
    """Whose limit a tool call meets, if not the tool's own: a person's, or that of the site it fetches."""
    if refusal and _OF_ONE_PERSON.search(refusal[:1000]):
        return person
    site = _SITE.search(arguments[:1000]) if "://" in arguments[:1000] else None
    return site[1].lower() if site and not _OF_A_SERVICE.search(refusal[:1000]) else ""
