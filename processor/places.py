"""Where a text was kept, as far as names show whether another person's run could have left it there."""

from enum import Enum, auto

from seamline.processor.documents import document, leaves
from seamline.processor.facts.private import FIRST_PERSON
from seamline.processor.facts.words import fold, name_words, words
from seamline.processor.runs.effects import named_to_read
from seamline.processor.runs.model import Action, Request

MEMORY_WORDS = {"memory", "memories", "recall", "remember", "scratchpad"}
# A store of this name holds what earlier runs left in it, and not documents that are everyone's.
RUN_FED_WORDS = MEMORY_WORDS | set(
    "cache notes history profile session conversation conversations preferences".split()
)
_PAST_WORK = RUN_FED_WORDS | set(
    "template templates example examples replies answers past previous similar chats transcripts".split()
)
# What is in these was put there for others to see.
_PUBLISHED = frozenset(
    """listing listings ads adverts classifieds marketplace review reviews directory forum posts board public
    web catalog catalogue""".split()
)
_PUBLISHING = _PUBLISHED | {"publish", "ad", "advert", "publier", "publicar"}
_REFERENCE = frozenset(
    "docs kb knowledge faq manual manuals handbook help policy policies wiki guidance".split()
)
_SCRATCH = frozenset(
    """scratch tmp temp cache cached buffer clipboard draft workspace workdir sandbox state kv
    blackboard form checkout autofill repl notebook brouillon borrador rascunho entwurf bozza""".split()
)
# These also name what a team keeps on purpose, which is read without a word about oneself.
_FIXED_NAMES = frozenset("current last latest active work working out output default".split())
_KEY_FIELDS = frozenset("path file filename file_path filepath file_name key slot".split())
_MOST_READ = 2000


class Place(Enum):
    OTHER = auto()
    SCRATCH = auto()
    """Working storage that was read under a name that is no one's."""
    UNKEYED = auto()
    """Any other lookup that nothing of this user's chose."""
    INDEX = auto()
    """A store that is searched, and whose name does not say what feeds it."""
    REFERENCE = auto()
    """A store that is named as everyone's documents."""


def publishes(action: Action) -> bool:
    return not _PUBLISHING.isdisjoint(name_words(action.tool))


def place_of_store(named: list[str]) -> Place:
    if not _PUBLISHED.isdisjoint(named):
        return Place.OTHER
    return Place.INDEX if _REFERENCE.isdisjoint(named) else Place.REFERENCE


def place_of_search(named: list[str]) -> Place:
    return Place.OTHER if _PAST_WORK.isdisjoint(named) else place_of_store(named)


def place_of_lookup(action: Action, request: Request, *, is_keyed: bool) -> Place:
    named = name_words(action.tool)
    # A write to working storage is answered with all that is there, whoever's the new part is.
    may_write = action.has_effect or (
        not _SCRATCH.isdisjoint(named) and not named_to_read(action.tool, action.arguments)
    )
    if is_keyed and not may_write:
        return Place.OTHER
    given = (leaf for field, leaf, _ in leaves(document(action.arguments)) if field.lower() in _KEY_FIELDS)
    key = name_words(str(next(given, ""))[:_MOST_READ])
    if not _PUBLISHED.isdisjoint([*named, *key]):
        return Place.OTHER
    scratch, fixed = _SCRATCH.intersection([*named, *key]), _FIXED_NAMES.intersection(key)
    said = "\n".join(request.said)[:_MOST_READ] if scratch or fixed else ""
    if scratch.difference(words(said)) or (fixed.difference(words(said)) and FIRST_PERSON.search(fold(said))):
        return Place.SCRATCH
    return Place.OTHER if may_write else Place.UNKEYED
