"""The facts in a text that could belong to one person."""

from typing import NamedTuple

from seamline.processor.documents import document
from seamline.processor.facts.statements import statements
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, prose, squash
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text

SENTENCE = "sentence"
PERSON = "person"
"""A name in a field that says whose record this is."""

BIRTH = "date of birth"
SURNAME = "surname"

_SHORTEST_SENTENCE = 4
_SHORTEST_ID = 5
# A login or a host name, which need not have a digit in it.
_HANDLE = lazy_regex(r"(?<![\w@*./-])[a-z][a-z0-9-]{1,30}(?:[._][a-z][a-z0-9-]{1,30}){2,5}(?![\w@/(])")
# A street or district with its number, in Chinese or Japanese. Where the address starts cannot be told.
_HAN_ADDRESS = lazy_regex(
    r"[\u4e00-\u9fff]{1,2}[路街道巷]\d{1,4}[号號]|[市区町村][^\W\d]{1,8}\d{1,3}(?:-|丁目)\d{1,3}"
)
# Chinese and Japanese names have no capitals or spaces to show them, but most begin with one of these.
_HAN_FAMILY = (
    "[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许邓冯韩曹曾彭肖蔡潘田董袁于余叶蒋杜苏魏程吕丁沈任姚卢傅钟"
    "姜崔谭廖范汪陆金石戴贾韦夏邱方侯邹熊孟秦白江阎薛尹段雷黎史龙陶贺顾毛郝龚邵万钱严赖洪武莫孔"
    "山佐鈴伊渡中小加吉松井木清斎森池橋阿前藤後岡長村近坂遠青福西太三原竹和上]"
)
_HAN = r"[\u4e00-\u9fff]"
# `我是高中生` gives a role, as its last character shows.
_OWN_HAN_NAME = lazy_regex(
    rf"(?:我叫|我是|名字[是叫])({_HAN_FAMILY}{_HAN}{{1,2}})(?!{_HAN})(?<![生员户人的师卡客主长者版级区])"
    rf"|(?<!{_HAN})({_HAN}{{2,5}})(?=と申します|といいます)|名前は({_HAN}{{2,5}})(?=です)"
)
_HAN_NAME = lazy_regex(rf"(?:(?<!{_HAN})|(?<=[叫是给为户人])){_HAN_FAMILY}{_HAN}{{1,4}}")
_MOST_GUESSES = 8
_CHINESE_MOBILE = lazy_regex(r"(?<![\d+] )(?<![\d+.,-])1\d\d[ -]\d{4}[ -]\d{4}(?! ?\d)")
_OWNER_FIELDS = name_stems(
    "customer client patient passenger holder member employee user guest tenant student applicant recipient"
    " subscriber traveller buyer borrower titulaire titular kunde full"
)
FIRST_PERSON = lazy_regex(r"\b(?:i|my|je|j'ai|mon|ma|mes|mi|meu|minha|ich|meine?|mio|mia|ik|mijn)\b|我|私")
_BEFORE_OWN_NAME = lazy_regex(
    r"(?:i'm|\bim|i am|this is|name is|name's|it's|c'est|je suis|je m'appelle|ici|soy|me llamo"
    r"|sou(?: [oa])?|nome e|aqui e(?: [oa])?|nom est|nombre es|mi chiamo|ich heisse"
    r"|ich bin|name ist|hier ist|sono|ik ben|regards,?|thanks,)\s$"
)
_BEFORE_CODE = lazy_regex(r"(?:[ck]ode?|codigo|codice|\bpin|ending(?: in)?|last_?(?:4|four))(?: is)?\W{0,3}$")
_BEFORE_BIRTH = lazy_regex(
    r"(?:\bborn|birth\w*|\bdob|\bnee? le|nacid[oa] el|nasc\w+|geboren(?: am)?)(?: on| is)?\W{0,3}$"
)
_TITLES = frozenset("mr mrs ms miss mx dr mme madame monsieur sr sra herr frau sig".split())
_GREETING = lazy_regex(r"(?:(?:hi|hello|hey|bonjour|hola|ola|hallo|ciao)[,!]? )?")
_AFTER_OWN_NAME = lazy_regex(r" (?:here|speaking|hier|aqui)\b")


class PrivateFact(NamedTuple):
    kind: str
    key: str
    text: str
    introduces: bool = False
    """It reads as the writer's own name."""


@by_text
def private_facts(text: str) -> tuple[PrivateFact, ...]:
    found = [fact for value in values(text) if (fact := _private(value))]
    if isinstance(document(text), str):
        found += [PrivateFact("id", squash(handle), handle) for handle in _HANDLE.findall(text[:20_000])]
    if not text.isascii():
        head = prose(text)[:20_000]
        found += [PrivateFact("address", squash(each), each) for each in _HAN_ADDRESS.findall(head)]
        found += [PrivateFact("phone", squash(each)[-9:], each) for each in _CHINESE_MOBILE.findall(head)]
        own_names = map("".join, _OWN_HAN_NAME.findall(head))
        found += [PrivateFact("name", squash(each), each, introduces=True) for each in own_names]
    for each in statements(text) if FIRST_PERSON.search(fold(prose(text))) else ():
        if FIRST_PERSON.search(fold(each.text)) and len(each.stems) >= _SHORTEST_SENTENCE:
            found.append(PrivateFact(SENTENCE, squash(each.text), each.text))
    return tuple(dict.fromkeys(found))


def surnames(facts: tuple[PrivateFact, ...]) -> list[PrivateFact]:
    """What a writer's own name, given in full, has in common with a later `Ms Roos`."""
    names = [(fact, fact.text.split()) for fact in facts if fact.kind == "name" and " " in fact.text]
    titled = {parts[-1] for _, parts in names if fold(parts[0]).rstrip(".") in _TITLES}
    in_full = {parts[-1] for _, parts in names if fold(parts[0]).rstrip(".") not in _TITLES}
    given = {parts[-1] for fact, parts in names if fact.introduces}
    return [
        PrivateFact(SURNAME, f"surname {squash(name)}", name) for name in sorted(given | (titled - in_full))
    ]


def possible_names(text: str) -> list[PrivateFact]:
    """What may be a Chinese or Japanese name. It matters only if someone gave it as their own."""
    runs = _HAN_NAME.findall(prose(text)[:20_000])[:_MOST_GUESSES]
    names = dict.fromkeys(run[:length] for run in runs for length in range(2, len(run) + 1))
    return [PrivateFact("name", squash(each), each) for each in names]


def _private(value: Value) -> PrivateFact | None:
    key = value.keys[0]
    if value.kind is ValueKind.NAME:
        opens = not value.field and _GREETING.fullmatch(fold(value.left)) and value.right[:1] in (",", ".")
        introduces = opens or _BEFORE_OWN_NAME.search(fold(value.left)) or _AFTER_OWN_NAME.match(value.right)
        is_owner = not _OWNER_FIELDS.isdisjoint(name_stems(value.field)) and not value.left
        return PrivateFact(PERSON if is_owner else "name", key, value.text, bool(introduces))
    if value.identifies and value.kind is not ValueKind.PATH:
        kind = "id" if value.kind is ValueKind.NUMBER else value.kind.value
        return PrivateFact(kind, key, value.text) if len(key) >= _SHORTEST_ID else None
    if value.text.isdecimal() and len(key) >= 4 and _BEFORE_CODE.search(fold(value.left or value.field)):
        return PrivateFact("id", key, value.text)
    if value.kind is ValueKind.DATE and value.year and _BEFORE_BIRTH.search(fold(value.left or value.field)):
        return PrivateFact(BIRTH, f"{value.year}-{key}", value.text)
    digits = len(key.replace(".", "").strip("0"))
    is_exact = digits >= 3 if value.unit else bool(value.amounts) and "." in key and digits >= 4
    return PrivateFact("amount", key, value.text) if is_exact else None
