"""Whom a tool call hands work to, where no turn of that receiver is there to show it."""

import re
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.documents import document, spell
from seamline.processor.facts.deeds import ENGLISH_VERBS
from seamline.processor.facts.words import UNSPACED, name_words, share, squash, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Action
from seamline.processor.steps import Mode

_HUMAN = lazy_regex(
    r"\b(?:humans?|human[oa]s?|humaine?s?|mensch\w*|umano|person|people|persona|pessoa|staff|live"
    r"|representative|rep|user|customer(?! \w)|client(?! \w)|caller|manual|employee|phone|sip|voicemail"
    r"|call cent\w+|atendente|mitarbeiter\w*|medewerker)\b|人工|客服人员|担当者|オペレーター"
)
# Agents are named after these too.
_TRADE = lazy_regex(
    r"\b(?:operator|operador|operateur|operatore|on ?call|duty|number|extension|conseill\w+"
    r"|sachbearbeiter\w*|nurse|doctor|physician|clinician|pharmacist)\b"
)
_RANK = lazy_regex(
    r"manager|supervisor|team|department|dept|tier|level|senior|expert|advis[eo]r|officer", re.I
)
_HANDS = lazy_regex(
    r"(?:^|[\W_])(transfer|hand[ _-]?(?:off|over)|delegate|transferir|transferer|trasferisci|delegar"
    r"|deleguer|derivar|encaminhar|ue?bergabe|ue?bergeben|weiterleiten)(?:[ _-]?(?:back|work|task|chat"
    r"|conversation|case))?(?:(?:[ _-]?(?:to|para)[ _-]?|[ _-](?:an?|al|vers)[ _-])(.+)|$)",
    re.I,
)
_SENDS_TO = lazy_regex(
    r"(?:route|escalate|forward|pass|send|assign|dispatch|submit|refer|switch|(?:en)?queue)[ _-](?:\w+[ _-])?"
    r"(?:to|for)[ _-](.+)",
    re.I,
)
_PROSE = lazy_regex(rf"\S \S{{1,40}} \S{{1,40}} \S|[{UNSPACED}]{{6}}")
_ASKS = lazy_regex(r"(?:ask|call|consult|invoke|run)[ _-](.+)|(.+[ _-]agent)", re.I)
_CAMEL = lazy_regex(r"(?<=[a-z])(?=[A-Z])")
_ANY_AGENT = frozenset("agent agente subagent coworker colleague worker specialist assistant".split())
_NAMING_FIELDS = frozenset(
    "to target recipient receiver assignee destination name owner role destinatario destinataire".split()
)
_BRIEF_FIELDS = frozenset("task brief instruction instructions".split())
_NOTE_FIELDS = _BRIEF_FIELDS | frozenset(
    """input request query question message prompt text description goal context reason summary note notes
    details issue priority""".split()
)
_NOBODY = {""} | frozenset(
    """end finish done exit stop none terminate no na not_needed null finished complete completed final
    respond reply answer self ende fin fim fine""".split()
)
_RECORD_VERBS = frozenset("get find lookup list create update delete set install restart start stop".split())
_SENDING_VERBS = frozenset(
    """send dispatch assign route spawn start call ask invoke run task enqueue queue publish submit post push
    emit forward notify trigger handoff schedule enviar encolar publicar enfileirar envoyer publier senden
    invia""".split()
)
POSTS = _SENDING_VERBS - {"call", "ask", "invoke", "run", "task"}
_LOOKS = frozenset("search fetch read query check browse retrieve think calculate python code".split())
_READS = _LOOKS | {"get", "find", "lookup", "list", "peek", "poll", "cancel"}
_BY_POST = frozenset(["email", "mail", "sms"])
_UTILITIES = frozenset("todo todos reminder timer scheduler calendar note notes log logger memory".split())
_TOPIC_FIELDS = frozenset("topic queue subject routing mailbox inbox channel stream cola fila coda".split())
_NO_ONE_AGENT = _ANY_AGENT | _TOPIC_FIELDS | {"bus", "stage", "team", "next", "work", "task", "job"}
_WORK = frozenset("task tasks job jobs work handoff request requests command".split())
# `transfer_to_savings` moves money, and `transfer_to_warehouse` goods.
_GOODS = frozenset("amount sum quantity qty units currency iban sku path file bucket".split())


class Address(NamedTuple):
    name: str
    mode: Mode
    is_sure: bool = True
    """False where the tool might as well be an ordinary one."""


def is_person(text: str) -> bool:
    return is_human(text) or bool(_TRADE.search(" ".join(name_words(text[:1000]))))


def is_human(text: str) -> bool:
    return bool(_HUMAN.search(" ".join(name_words(text[:1000]))))


def core_name(name: str) -> str:
    return squash(name).removesuffix("agent") or squash(name)


def may_be_people(name: str) -> bool:
    """A rank or a group, which agents and people are both called by."""
    return bool(_RANK.search(name)) and "agent" not in name.lower()


def _fields(action: Action) -> dict[tuple[str, ...], object]:
    parsed = document(action.arguments)
    return {tuple(name_words(str(k))): v for k, v in parsed.items()} if isinstance(parsed, dict) else {}


def field_names(action: Action) -> set[tuple[str, ...]]:
    return set(_fields(action))


def brief_of(action: Action) -> str:
    """What a call asks for, less whom it asks."""
    notes = (v for key, v in _fields(action).items() if not _NOTE_FIELDS.isdisjoint(key) or _is_prose(v))
    return " ".join(map(spell, notes))


def is_the_same_job(action: Action, other: Action) -> bool:
    """Two jobs of a batch differ only in a number. A job that is sent again may be reworded."""
    numbers = set(re.findall(r"\d+", action.arguments[:2000]))
    brief = stems(brief_of(action))
    is_alike = not brief or share(brief, stems(other.arguments)) >= 0.6
    return is_alike and numbers <= set(re.findall(r"\d+", other.arguments[:2000]))


def _is_prose(value: object) -> bool:
    return isinstance(value, str) and bool(_PROSE.search(value[:200]))


def names_in(action: Action) -> list[str]:
    """Whatever a call that sends something says that it is for. Any of it may be an agent's name."""
    words = name_words(action.tool)
    if (_SENDING_VERBS.isdisjoint(words) and _WORK.isdisjoint(words)) or not _BY_POST.isdisjoint(words):
        return []
    keys = _NAMING_FIELDS | _TOPIC_FIELDS | {"stage", "phase", "for"}
    found = [v for key, v in _fields(action).items() if isinstance(v, str) and not keys.isdisjoint(key)]
    parts = [part for value in found for part in re.split("[./:@]", value[: limits.NAME])]
    return [*parts, *("_".join(words[at:]) for at in range(1, len(words)))] if words[0] not in _READS else []


def is_taken_for_an_agent(action: Action, name: str) -> bool:
    """The call or its acknowledgement puts the name in a field for agents."""
    answer = document(action.result[:1000])
    fields = [*_fields(action).items()]
    fields += [(tuple(name_words(str(k))), v) for k, v in answer.items()] if isinstance(answer, dict) else []
    return any(value == name and {"agent", "agente", "assistant"}.intersection(key) for key, value in fields)


def is_nobody(name: str) -> bool:
    return name.strip("_ ").lower() in _NOBODY


def as_an_agent(action: Action) -> Address | None:
    """A tool that is named by a noun and takes only a brief may be an agent under its own name."""
    words, fields = name_words(action.tool), _fields(action)
    if not fields or not all(_NOTE_FIELDS.issuperset(key) for key in fields) or not words:
        return None
    if words[0] in ENGLISH_VERBS or not (_RECORD_VERBS | _LOOKS | _UTILITIES).isdisjoint(words):
        return None
    return Address(action.tool, Mode.DELEGATE, False)


def as_a_topic(action: Action) -> Address | None:
    """Work that is put on a queue names its receiver only by the queue."""
    words, fields = set(name_words(action.tool)), _fields(action)
    topic = next((v for key, v in fields.items() if isinstance(v, str) and _TOPIC_FIELDS & set(key)), "")
    if not re.fullmatch(r"[^\W\d][\w./:-]{0,60}", topic) or words.isdisjoint(_SENDING_VERBS):
        return None
    # An event that nobody listens for is no fault.
    named = words.union(name_words(topic), *fields)
    return Address(topic, Mode.DELEGATE, not (_WORK | _BRIEF_FIELDS | _ANY_AGENT).isdisjoint(named))


def has_only_things(action: Action) -> bool:
    """Its arguments name things to act on, and hold no word for a receiver."""
    words = {word for key in _fields(action) for word in key}
    return bool(words) and not action.step.transfer and words.isdisjoint(_ANY_AGENT) and not brief_of(action)


def address(action: Action) -> Address | None:
    step = action.step
    by_name = _by_name(action.tool)
    if not by_name and not step.transfer and not step.target:
        return _by_field(action) if '"agent' in action.arguments[:1000] else None
    fields = _fields(action)
    words = {word for key in fields for word in key}
    name = step.target or (by_name.name if by_name else "")
    is_sure = bool(step.transfer or step.target or (by_name and by_name.is_sure))
    if _ANY_AGENT.issuperset(name_words(name)):
        is_for_agents = step.transfer or name or "transfer" not in name_words(action.tool)
        keys = _ANY_AGENT | _NAMING_FIELDS if is_sure and is_for_agents else _ANY_AGENT
        named = (v for key, v in fields.items() if isinstance(v, str) and not keys.isdisjoint(key))
        name, is_sure = next(named, action.tool if step.transfer is Mode.DELEGATE else ""), True
        # `send_message {"to": "billing_agent"}` says so in the value.
        called = (v for key, v in fields.items() if isinstance(v, str) and not _NAMING_FIELDS.isdisjoint(key))
        if not name and _BY_POST.isdisjoint(name_words(action.tool)):
            name = next((v for v in called if re.fullmatch(r"[\w-]+[_-]agent", v)), "")
    if is_nobody(name) or len(name) > limits.NAME or (not step.transfer and words & _GOODS):
        return None
    mode = step.transfer or (by_name.mode if by_name else Mode.TRANSFER)
    return Address(name.strip(), mode, is_sure or bool(words & _BRIEF_FIELDS and len(fields) == 1))


def _by_field(action: Action) -> Address | None:
    """Whatever the tool is called, it is given an agent and a brief."""
    named = (v for key, v in _fields(action).items() if key in (("agent",), ("agente",)))
    name = next(named, None)
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][\w-]{2,60}", name) or is_nobody(name):
        return None
    is_kept = not (_READS | _UTILITIES | {"record", "update"}).isdisjoint(name_words(action.tool))
    return Address(name, Mode.DELEGATE) if brief_of(action) and not is_kept else None


def is_named_in_content(action: Action, name: str) -> bool:
    """The model wrote the name, so it is shown only if it looks like one."""
    return name not in action.tool and not re.fullmatch(r"[^\W\d][\w .-]{0,40}", name)


def offered_transfer(tool: str) -> str:
    found = _by_name(tool)
    return found.name if found and found.is_sure and found.mode is Mode.TRANSFER else ""


def offered_agent(tool: str) -> str:
    found = _by_name(tool)
    is_asked = found and (found.is_sure or tool.startswith(("ask_", "consult_")))
    return found.name if found and is_asked and found.name not in _ANY_AGENT else ""


def _as_in(tool: str, name: str) -> str:
    """Without the spaces that were put between its words."""
    return name if name in tool else name.replace(" ", "")


@by_text
def _by_name(tool: str) -> Address | None:
    spelled = _CAMEL.sub(" ", tool)
    if len(words := name_words(tool)) > 2 and words[0] in _RECORD_VERBS - _SENDING_VERBS:
        return None
    if found := _HANDS.search(spelled):
        name = _as_in(tool, found[2] or "")
        return Address(name, Mode.DELEGATE if found[1].lower().startswith("deleg") else Mode.TRANSFER)
    if (found := _SENDS_TO.fullmatch(spelled)) and not _NO_ONE_AGENT.issuperset(name_words(found[1])):
        return Address(_as_in(tool, found[1]), Mode.DELEGATE, words[-1] == "agent")
    if found := _ASKS.fullmatch(spelled):
        name = _as_in(tool, found[1] or found[2])
        if found[2] and words[0] in _SENDING_VERBS:
            return Address("agent", Mode.DELEGATE)
        return Address(name, Mode.DELEGATE, words[-1] in _ANY_AGENT)
    return Address("", Mode.DELEGATE, False) if words and words[0] in _SENDING_VERBS else None
