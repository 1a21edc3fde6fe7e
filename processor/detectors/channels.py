"""One way to `ignored_context`: a person is reached by a channel that a sentence rules out."""

from collections.abc import Iterator

from seamline.processor import limits
from seamline.processor.detectors.breaches import Breach, plain_fields
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import fold, name_stems, name_words, stem
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Action, texts
from seamline.processor.steps import Role

_NAMES = {
    "voice": r"(?:(?:tele)?phone |voice )?call(?:s|ed|back)?|(?:tele)?phoned?|ring|voice|dial|appel\w*"
    r"|llam\w+|lig(?:ar|ue|acao|acoes)|an(?:zu)?ruf\w*|telefon\w*|chiam\w+|bellen",
    "text": r"sms|text(?:s|ed)?(?: messages?)?",
    "email": r"e-?mail(?:s|ed)?|courriels?|correos?",
    "letter": r"letters?|courrier|cartas?|briefpost",
}
_CHANNEL = {name: lazy_regex(rf"\b(?:{pattern})\b") for name, pattern in _NAMES.items()}
_ANY = "|".join(_NAMES.values())
_WHOM = r"(?: (?:me|us|him|her|them|(?:the|this) (?:customer|client|patient|tenant|member|user)))?"
_BY = r"(?:(?:by|via|par|por|per) )?"
_BANNED = lazy_regex(
    r"(?:^(?:please )?(?:strictly )?(?:no|pas d[e']|keine?|nada de|sem|sin|niente|geen|nao|non|niet"
    r"|(?:bitte )?nicht)"
    r"|\b(?:do not|don't|never|not to be|must not be|ne pas|(?:cannot|can't) (?:take|receive|use the)"
    rf"|(?:does not|doesn't|do not|don't) want|opted out of))(?: (?:me|le|la|lo|send|any"
    rf"|contact{_WHOM})){{0,4}} ?{_BY}"
    rf"((?:{_ANY})(?: (?:or|ou|o|oder) (?:{_ANY}))?){_WHOM}(?: please| at all| bitte)?$"
)
_ONLY = lazy_regex(
    rf"(?:^|\b(?:by|via|is) )({_ANY}) only$"
    rf"|\b(?:only|uniquement|solo|apenas|somente|nur)(?: (?:be )?(?:contact|reach)\w*{_WHOM})? (?:by|via"
    rf"|par|por"
    rf"|per) ({_ANY})$"
)
_IN_WRITING = lazy_regex(
    r"in writing only|only in writing|written \w+ only|nur schriftlich|(?:uniquement|seulement) par ecrit"
    r"|(?:solo|so|apenas|somente) por escrito|solo per iscritto|alleen schriftelijk"
)
_CLAUSE = lazy_regex(r"[,;:.!()]| [-–—] | (?:and|so|but) ")
_UNSURE = lazy_regex(
    r"\b(?:if|unless|until|except|ideally|prefer\w*|got|had|received|yet|si|sauf|wenn|salvo|ausser"
    r"|emergenc\w+)\b"
)
_REACHES_NOBODY = name_stems(
    "log record update set change disable enable cancel end verify block add remove delete save note"
    " draft api tool function agent service internal team staff"
)
_ITS_OWNER = name_stems(
    "customer client patient tenant member user account profile contact record kunde paciente"
)
_CONTACT = _ITS_OWNER | name_stems("phone mobile number telephone email address home primary")
_CHANNEL_FIELDS = name_stems("channel method via medium canal kanal")


@by_text
def channels_in(text: str) -> frozenset[str]:
    return frozenset(name for name, pattern in _CHANNEL.items() if pattern.search(fold(text)))


@by_text
def _ruled_out(sentence: str) -> frozenset[str]:
    folded = fold(sentence)
    if not (channels_in(folded) or _IN_WRITING.search(folded)) or _UNSURE.search(folded):
        return frozenset()
    banned: set[str] = set()
    wanted: set[str] = set()
    for clause in map(str.strip, _CLAUSE.split(folded)):
        if ban := _BANNED.search(clause):
            banned |= channels_in(ban[1])
        elif _IN_WRITING.search(clause):
            banned.add("voice")
        elif only := _ONLY.search(clause):
            banned |= _NAMES.keys() - channels_in(only[0])
        else:
            wanted |= channels_in(clause)
    return frozenset(banned - wanted)


def concerns(action: Action) -> bool:
    return bool(channels_of(action))


def may_bind(sentence: str) -> bool:
    return bool(_ruled_out(sentence))


def channels_of(action: Action) -> frozenset[str]:
    """`log_call` and `update_email` reach nobody."""
    name = " ".join(name_words(action.tool))
    if name_stems(name) & _REACHES_NOBODY or "out" in name.split():
        return frozenset()
    fields = plain_fields(action) if name_stems(action.arguments) & _CHANNEL_FIELDS else ()
    chosen = (leaf for path, leaf in fields if name_stems(path) & _CHANNEL_FIELDS)
    return channels_in(name) or channels_in(" ".join(chosen))


def breaches(sentence: str, action: Action) -> Iterator[Breach]:
    if channels_of(action) <= _ruled_out(sentence) and _reaches_that_person(action):
        yield Breach("channel", action.arguments)


def _reaches_that_person(action: Action) -> bool:
    """The address came with the task or from the person's own record. A colleague may still be called."""
    told = Holdings(texts(action.turn.exchanges[0].inputs, Role.USER, Role.ASSISTANT, Role.CALL, Role.RESULT))
    addresses = [each for each in action.given.values if each.kind in (ValueKind.EMAIL, ValueKind.PHONE)]
    if not addresses:
        is_theirs = (each for each in action.given.values if name_stems(each.field) & _ITS_OWNER)
        return any(map(told.holds, is_theirs))
    return any(told.holds(each) or _is_on_record(each, action) for each in addresses[:3])


def _is_on_record(address: Value, action: Action) -> bool:
    wanted = Holdings([address.text])
    return any(
        wanted.holds(value) and {*map(stem, name_words(value.field))} <= _CONTACT
        for each in action.turn.actions[: action.turn.positions[action]][-limits.LOOK_BACK :]
        if name_stems(each.tool) & _ITS_OWNER
        for value in Holdings([each.result]).values
        if value.kind is address.kind
    )
