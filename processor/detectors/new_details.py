"""Whether a user's message gives a new value for a detail that is on file."""

from seamline.processor.detectors.corrections import ADDS, CORRECTS
from seamline.processor.detectors.readings import ANY_SLOT, CONTACTS, are_alike, is_same, stands_out
from seamline.processor.facts.units import comparable
from seamline.processor.facts.value import Value
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, stems
from seamline.processor.lazy_regex import lazy_regex

_HAS_MOVED = lazy_regex(
    r"\b(?:(?:i|we)(?:'ve| have)? (?:just |recently )?moved|(?:my|our) new (?:\w+ )?(?:address|number|phone"
    r"|e-?mail)"
    r"|demenage|me (?:he )?mud\w+|mudei|umgezogen|traslocato|verhuisd)\b|搬家|搬到|引っ越"
)
_TODAY = lazy_regex(r"\b(?:today|this morning|now|aujourd'hui|hoy|hoje|heute|oggi)\b|今[天日朝]")
_IS_A_BOUND = lazy_regex(r"\b(?:by|under|over|than|most|least|lost|gained|if|was|target|goal) \W?$")
_OF_SOMETHING = lazy_regex(r" (?:of|de|di|von|more|less|a|per)\b")
_A_NAME = lazy_regex(r"\b[A-ZÀ-Þ][a-zß-ÿ]{2,25}")


def has_moved(said: str) -> bool:
    return bool(_HAS_MOVED.search(fold(said)))


def may_be_news(said: str) -> bool:
    return bool(CORRECTS.search(fold(said)) or _TODAY.search(fold(said)))


def new_detail(said: str, used: Value) -> Value | None:
    """The message's only value of that form."""
    given = _of_its_form(said, used)
    return given[0] if len(given) == 1 else None


def _of_its_form(text: str, used: Value) -> list[Value]:
    alike = (each for each in values(text) if are_alike(each, used) and not each.spelled)
    return [e for e in alike if not e.amounts or e.unit or abs(len(e.text) - len(used.text)) < 2]


def replaces_contact(said: str, on_file: str, used: Value) -> bool:
    return used.kind in CONTACTS and has_moved(said) and len(_of_its_form(on_file, used)) == 1


def replaces_by_name(said: str, new: Value, on_file: str, used: Value) -> bool:
    """The user says that it changed, and calls it what the file does."""
    if not stands_out(used) or not CORRECTS.search(fold(said)) or not _is_stated(said, new):
        return False
    labels = (each.label - ANY_SLOT for each in values(on_file) if is_same(each, used))
    return any(each and each <= stems(said) for each in labels)


def may_measure_again(said: str, new: Value, on_file: str) -> bool:
    """Today's weight or height, beside a name that the file has too. It may still be of something else."""
    if not any(comparable(new.unit, each) for each in ("kg", "cm")) or not _is_stated(said, new):
        return False
    ours, theirs = (stems(" ".join(_A_NAME.findall(each))) for each in (said, on_file))
    return bool(ours & theirs) and len(_of_its_form(on_file, new)) == 1


def _is_stated(said: str, new: Value) -> bool:
    """It is no addition, question, bound, difference or portion."""
    is_qualified = _IS_A_BOUND.search(fold(new.left)) or _OF_SOMETHING.match(fold(new.right))
    return not (is_qualified or ADDS.search(fold(said)) or "?" in new.right[:3])
