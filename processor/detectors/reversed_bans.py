"""One way to `value_changed`: a prohibition loses its negation."""

from itertools import islice

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.paths import effects_after
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import Statement, conditions, statements
from seamline.processor.facts.words import fold, ordered_stems
from seamline.processor.lineage import USER
from seamline.processor.report import Change, Evidence, Fact, FindingKind, Severity
from seamline.processor.runs.model import Handoff, Request, once_per_request
from seamline.processor.steps import Mode


@once_per_request
def _bans(request: Request) -> list[Statement]:
    found = (each for text in request.said for each in conditions(text) if len(each.forbidden) >= 2)
    return list(islice(found, limits.PARTS))


def reversed_ban(request: Request, handoff: Handoff) -> Accusation | None:
    """The user forbade something, and the brief orders that very thing."""
    done = effects_after(request, handoff) if handoff.mode is not Mode.RETURN else []
    bans = _bans(request) if done else []
    bans = [ban for ban in bans if not handoff.received.quotes(ban.demand)]
    said_now = (each for text in handoff.prose for each in statements(text))
    brief = [(each, " ".join(ordered_stems(each.text))) for each in said_now] if bans else []
    for ban in bans:
        wanted = " ".join(ban.forbidden[:4])
        echoes = [each for each, stems in brief if wanted in stems]
        hedged = any(
            each.demand or cues.NEGATION.search(fold(each.text)) or cues.GATE.search(fold(each.text))
            for each in echoes
        )
        # There are endless ways to say that a thing is left out, and each takes a word of its own.
        is_bare = echoes and echoes[0].stems <= Holdings(request.said).stems
        if is_bare and not hedged and handoff.received.quotes(echoes[0].text):
            said, got = quote(ban.text), quote(echoes[0].text)
            return Accusation(
                FindingKind.VALUE_CHANGED,
                Severity.WARNING,
                handoff.receiver.agent,
                handoff.sent_by,
                "A prohibition lost its negation in the handoff.",
                (
                    Evidence("sender had", said, "from the user"),
                    Evidence("receiver got", got, f"first written by {handoff.sender.agent}"),
                ),
                "pass the user's conditions word for word.",
                f"{done[0].turn.agent} then ran tool {done[0].tool}.",
                handoff,
                subject="statement",
                changed=(
                    Change(
                        Fact("statement", ban.text, "", USER, True),
                        Fact("statement", got, "", f"agent {handoff.sender.agent}", True),
                    ),
                ),
            )
    return None
