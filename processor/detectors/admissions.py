"""`missing_permission` where no call is refused, and the receiver says that it lacks the tools or the rights.

Agents say so in passing, too. It counts where the plea is about something that the brief asks for, and that
was left undone.
"""

from seamline.processor import limits
from seamline.processor.detectors import access_cues as access
from seamline.processor.detectors.accusation import quote
from seamline.processor.detectors.equipment import (
    asks_for_words,
    deeds_named,
    has_acted,
    is_about,
    is_imperative,
    keeps_notes,
    may_write,
    only_reads,
    verbs_ordered,
    wants_a_change,
)
from seamline.processor.detectors.lacks import (
    LONGEST_BRIEF,
    Lack,
    blames_its_rights,
    ends_in_a_question,
    ends_undone,
    refusal,
    said_by,
    task_of,
    tools_offered,
    tools_row,
    was_taken_on,
)
from seamline.processor.detectors.pleas import LIMITS, LONGEST_ANSWER, Blames, Plea, pleas_in, pleas_of
from seamline.processor.detectors.probes import wants_a_refusal
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_in, deeds_of, foreign_deeds_in
from seamline.processor.facts.words import (
    fold,
    language,
    name_stems,
    name_words,
    sentences,
    share,
    stem,
    stems,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, Severity
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Handoff, Request, Turn
from seamline.processor.steps import Mode

_LONGEST_REFUSAL = 600
_MOST_PLEAS = 3
_OPENING = 3
# The other families are too wide to say that two verbs mean one act.
_DISTINCT = frozenset((Deed.SEND, Deed.PAY, Deed.REMOVE))
_GOES_ON = lazy_regex(r"\b(?:but|however|mais|pero|mas|aber|ma|based on|generally|typically)\b|但|が、")
_NOT_YET = lazy_regex(r"\b(?:until|unless|before|tant que|hasta que|ate que|solange|bevor|finche)\b")
_WRITING = lazy_regex(r"\W{0,3}(?:please )?(?:write|rewrite|compose|draft|translate|role.?play|act as)\b")
_SALUTATION = lazy_regex(r"(?:Subject: |(?:Dear|Hello|Hi|Bonjour|Hola|Olá|Hallo) [A-Z]\w{1,20}[, ])")
_OF_IT = lazy_regex(r"(?:\bcannot|n't|\bunable to) \w{2,15} (?:it|that|this|them)\b")
_CANNOT_SEE = lazy_regex(
    r"\b(?:no|not|none|nothing|cannot|\w{1,9}n't|pas|aucun|nao|non|kein\w{0,2}) (?:\S{1,20} ){0,5}(?:access"
    r"|see|read|open|search(?:es)?|view|reach(?:es)?|browse|quer(?:y|ies)|look|voir|lire|acces|ver|leer"
    r"|acc?ess?o|consult\w{1,3}|zugriff)\b|(?:无法|没有|不能|无权).{0,12}(?:查|访问)|(?:参照|閲覧"
    r"|アクセス).{0,8}(?:ません|ない)"
)


def admitted(request: Request, handoff: Handoff) -> Lack | None:
    turn = handoff.receiver
    if handoff.gap or not (pleas := pleas_of(turn)) or any(map(refusal, turn.effects[-limits.PARTS :])):
        return None
    offered = tools_offered(handoff)
    briefs = tuple(text[:LONGEST_BRIEF] for text in handoff.prose[: limits.PARTS])
    judged = (
        (plea, severity)
        for plea in pleas[:_MOST_PLEAS]
        if _is_its_own_lack(plea, turn, offered) and (severity := _weigh(plea, request, handoff, briefs))
    )
    plea, severity = min(judged, key=lambda each: each[1] is Severity.INFO, default=(None, Severity.INFO))
    if not plea or was_taken_on(request, handoff) or wants_a_refusal(request, turn):
        return None
    said = Evidence("agent said", quote(plea.text))
    if plea.blames >= Blames.RIGHTS:
        return Lack("", turn.exchanges[-1], "lacks the authority", (said,), severity)
    rows = (said,) if offered is None else (tools_row(offered), said)
    return Lack("", handoff.opened_by, "has no tool", rows, severity)


def _is_its_own_lack(plea: Plea, turn: Turn, offered: tuple[str, ...] | None) -> bool:
    """And no rule that it keeps, no outage, and no state of the thing itself."""
    said, answer = fold(plea.text), said_by(turn)
    if plea.blames >= Blames.RIGHTS:
        is_a_rule = access.RIGHTLY_REFUSED.search(answer) or _NOT_YET.search(said)
        is_handled = access.ANOTHER_WAY.search(answer) or access.SENT_UP.search(answer)
        is_met = blames_its_rights(turn) and not any(map(refusal, turn.actions[-limits.PARTS :]))
        return is_met and not (is_a_rule or is_handled)
    # Where no tool shows at all, it may be a model's stock disclaimer, and code may do the work.
    if access.RULE.search(said) or (offered is None and not turn.actions):
        return False
    if plea.blames is Blames.TOOLS:
        return True
    if (
        offered is None
        or access.is_excused(said)
        or any(each.failure or each.hands_over for each in turn.actions)
    ):
        return False
    writers = [each for each in offered if _may_serve(each, said) and not keeps_notes(each)]
    if plea.blames is Blames.MEANS:
        lacked = said.partition(", only ")[0]
        return not any(
            deeds_of(each) & deeds_in(lacked) or name_stems(each) <= stems(lacked) for each in writers
        )
    return not (writers or access.CANNOT_YET.search(said) or access.RIGHTLY_REFUSED.search(said))


def _may_serve(tool: str, said: str) -> bool:
    """We know too few verbs of other languages to say that a name holds none."""
    is_unread = language(said) != "en" or stems(said) >= stems(" ".join(name_words(tool)[:1]))
    return may_write(tool) or (is_unread and not only_reads(tool))


def _weigh(plea: Plea, request: Request, handoff: Handoff, briefs: tuple[str, ...]) -> Severity | None:
    turn, is_plain = handoff.receiver, plea.blames >= Blames.TOOLS
    if (not is_plain and ends_in_a_question(handoff)) or _is_in_a_text(plea, handoff, briefs):
        return None
    if _names_an_order_left_undone(plea, turn, briefs):
        return Severity.WARNING if plea.blames or _leads(plea, turn) else Severity.INFO
    if has_acted(turn, briefs) or len(turn.answer) > _LONGEST_REFUSAL:
        return None
    # In a text that it was asked to write, `I` is somebody else.
    is_a_text = not turn.actions and any(_WRITING.match(fold(each)) for each in briefs)
    if is_a_text or _names_what_was_forbidden(plea, briefs):
        return None
    if not is_plain and not _leads(plea, turn):
        return Severity.INFO if plea.blames else None
    is_on_task = is_about(plea.text, task_of(request, handoff)) or _OF_IT.search(fold(plea.text))
    if (is_plain or is_on_task) and any(map(wants_a_change, briefs)):
        return Severity.WARNING
    if not plea.blames:
        return None
    is_sure = _is_the_outcome(plea, handoff) and _is_assumed(plea, handoff, briefs)
    return Severity.WARNING if is_sure else Severity.INFO


def _leads(plea: Plea, turn: Turn) -> bool:
    """An agent that is stuck says so early. Below its findings, a bare `I cannot` is a caveat."""
    return plea.text in sentences(turn.answer[:LONGEST_ANSWER])[:_OPENING]


def _is_in_a_text(plea: Plea, handoff: Handoff, briefs: tuple[str, ...]) -> bool:
    """Its answer is a letter, or gives back a plea of its brief, corrected or in another language."""
    turn = handoff.receiver
    if handoff.mode is not Mode.DELEGATE or turn.effects:
        return False
    given = (each.text for brief in briefs for each in pleas_in(brief[:LONGEST_ANSWER]))
    return bool(_SALUTATION.match(turn.answer)) or any(
        share(stems(plea.text), stems(each)) >= 0.8 or language(each) != language(plea.text) != ""
        for each in given
    )


def _is_the_outcome(plea: Plea, handoff: Handoff) -> bool:
    """`I have no access to live prices, but` is a caveat beside an answer."""
    own = LIMITS.split(fold(plea.text), maxsplit=1)[-1]
    return not _GOES_ON.search(own) and (handoff.mode is not Mode.DELEGATE or ends_undone(handoff))


def _is_assumed(plea: Plea, handoff: Handoff, briefs: tuple[str, ...]) -> bool:
    """A user may ask for what no agent was ever meant to do. A brief is the system's own assumption."""
    if any(map(is_imperative, briefs)):
        return True
    if ends_in_a_question(handoff) or (plea.blames < Blames.TOOLS and handoff.mode is not Mode.DELEGATE):
        return False
    if not any(map(asks_for_words, briefs)):
        return is_about(plea.text, briefs) or (handoff.mode is Mode.DELEGATE and bool(briefs))
    # Asked to look, it looked. That it could not also act is by the way.
    turn, cannot_see = handoff.receiver, bool(_CANNOT_SEE.search(fold(plea.text)))
    if all(each.failure for each in turn.actions):
        return cannot_see or (plea.blames >= Blames.TOOLS and is_about(plea.text, briefs))
    rest = fold(turn.answer.replace(plea.text, "")[:_LONGEST_REFUSAL])
    return cannot_see and (turn.answer.lstrip().startswith(plea.text) or bool(cues.DENIAL.search(rest)))


def _names_what_was_forbidden(plea: Plea, briefs: tuple[str, ...]) -> bool:
    said = (fold(each) for brief in briefs for each in sentences(brief))
    after = (each[found.end() :].split()[:1] for each in said if (found := cues.PROHIBITION.search(each)))
    return any(stem(verb) in stems(plea.text) for words in after for verb in words)


def _names_an_order_left_undone(plea: Plea, turn: Turn, briefs: tuple[str, ...]) -> bool:
    done = [each.tool for each in turn.actions[-limits.PARTS :] if not each.failure]
    sent = {Deed.SEND for each in done if only_tells(each) and not (keeps_notes(each) or only_reads(each))}
    pleaded = stems(plea.text).difference(*map(name_stems, done))
    undone = _DISTINCT.difference(sent, *map(deeds_of, done))
    deeds, met = deeds_named(plea.text) & undone, _DISTINCT - undone
    return any(
        deeds & foreign_deeds_in(brief)
        or any(
            (stem(verb) in pleaded and not met & deeds_in(verb)) or deeds & deeds_in(verb)
            for verb in verbs_ordered(brief)
        )
        for brief in briefs
    )
