"""`handoff_unreceived` where the telemetry itself says that the work did not get through.

The call is refused, or the receiver dies as it starts.
Neither matters if the sender then gets the work done another way.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.addressing import (
    POSTS,
    Address,
    brief_of,
    core_name,
    has_only_things,
    is_named_in_content,
    may_be_people,
)
from seamline.processor.detectors.attempts import targets, wording
from seamline.processor.detectors.claims import admits
from seamline.processor.detectors.lacks import says_no
from seamline.processor.detectors.sight import Sight
from seamline.processor.facts import cues
from seamline.processor.facts.words import fold, name_stems, name_words, prose, share, squash, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.actions import is_routing, names
from seamline.processor.runs.model import Action, texts
from seamline.processor.steps import Ending, Mode, StepKind

_WHO = r"(?:sub-?)?(?:agente?|co-?worker|colleague|worker|assistant|recipient|node|tool|function|target)s?"
UNKNOWN = lazy_regex(
    rf"\b(?:unknown|no such|unregistered|invalid|unrecogni[sz]ed|not a valid|(?:not|n't|to) find(?: an?"
    rf"| the)?) {_WHO}|\bno {_WHO} (?:\S{{1,100}}+ ){{0,2}}(?:called|named|found|registered|with)"
    rf"|\b{_WHO}\W(?:\S{{1,100}}+ ){{0,4}}(?:not[ _]found|does ?n[o']t exist|not registered|introuvable"
    r"|no existe|nao (?:existe|encontrado)|no encontrado|nicht (?:gefunden|registriert)|inconnu|desconocido"
    r"|desconhecido|non (?:trovato|esiste)|sconosciuto|niet gevonden)|\b(?:unbekannter|onbekende) agent"
    r"|agent_?not_?found|unknown_agent|(?:智能体|代理).{0,30}不存在|エージェント.{0,30}(?:見つかり"
    r"|存在し)ません"
)
_READERS = (
    r"(?:consumer|subscri(?:ber|ption)|listener|worker|responder|receiver|handler|poller|route"
    r"|consumidore?|suscriptore?|assinante|consommateur|abonne|konsumenten|abonnenten|consumatori)s?"
)
UNREAD = lazy_regex(
    rf"\b(?:no|0|zero) (?:\w+ )?{_READERS}\b|(?<![a-z])(?<!failed_)(?<!idle_)(?<!busy_){_READERS}"
    r"(?:_?(?:count|online|notified|matched|active|connected|alive|activos|ativos"
    r"|actifs))?\W{1,3}(?:0|none)(?![\w.])|\b(?:delivered"
    r"|routed)(?:_to)? (?:0|false)\b"
    r"|undeliver|unroutable|dead.?letter|\bdlq\b|not (?:delivered|running|picked up|claimed)|unclaimed"
    r"|never (?:started|picked|claimed|delivered|ran)|\b(?:state|status) (?:dropped|discarded|expired)"
    r"|(?:message|task|job|ttl) (?:was )?(?:dropped|discarded|expired)|aucun (?:consommateur|abonne)"
    r"|(?:sin|ningun|sem|nenhum) (?:consumidor|suscriptor|assinante)|keine? (?:konsument|abonnent|empfanger)"
    r"|nicht zugestellt|nessun consumatore|(?:没有|无)(?:消费者|订阅者)|未送达|未配信"
)
_UNREACHED = lazy_regex(
    r"connect(?:ion)? ?(?:refused|error)|(?:not|n't|failed to|unable to) (?:connect|reach|resolve|start)"
    r"|unreachable|no healthy|queue (?:is )?full|econnrefused|enotfound|name or service not known|offline"
    r"|not (?:deployed|started|listening)|injoignable|nicht erreichbar|inaccesible|inacessivel"
    r"|(?:conexion|conexao|connexion|connessione) (?:rechazada|recusada|refusee|rifiutata)|无法连接"
    r"|接続できません|(?:waiting for|before)\b.{0,40}\b(?:accept|pick(?:ed)? (?:it )?up|start|acknowledge)"
    r"|(?:never|not) (?:accepted|acknowledged)"
)
SWITCHED_OFF = lazy_regex(r"\b(?:sub-?)?agent (?:\S{1,40} ){0,2}(?:disabled|paused|not enabled|switched off)")
_BOUNCED = lazy_regex(r"rejected|bounced|too (?:large|big|long)|\b413\b|schema|seriali[sz]")
_LETS_GO = lazy_regex(
    r"\b(?:transferr\w+|handed|passed|connect\w+|they(?:'ll| will)|with you shortly|hold on)\b"
)


def following(action: Action) -> list[Action]:
    at = action.turn.positions[action] + 1
    return action.turn.actions[at : at + limits.LOOK_AHEAD]


def refused(sight: Sight, action: Action, to: Address, said: str) -> Accusation | None:
    """Any other error may be the receiver's own, in a process that we do not see."""
    is_unknown = bool(UNKNOWN.search(said))
    # Where its peers leave spans, so would a receiver that had begun.
    is_down = sight.has_peers(action) and not sight.is_partial
    # A transfer or a post that fails has not got through, whatever the cause.
    is_one_way = to.mode is Mode.TRANSFER and not has_only_things(action) and _is_left_to(action, to)
    is_one_way = is_one_way or bool(POSTS.intersection(name_words(action.tool)) and _BOUNCED.search(said))
    is_unreached = (
        (is_one_way and not may_be_people(to.name))
        or _UNREACHED.search(said)
        or UNREAD.search(fold(prose(said)))
    )
    if not (is_unknown or is_unreached or is_down) or sight.run.open_traces:
        return None
    if core_name(to.name) in sight.last_seen or _found_another_way(sight, action, to):
        return None
    turn = action.turn
    is_owned = not is_unknown and (admits(turn.answer, action) if action.failure else says_no(turn))
    cause = action.failure.cause if action.failure else action.result
    why = "there is no such agent" if is_unknown else "it could not be reached"
    fix = "offer the model only the names of agents that are running, and fail the task if none takes it."
    rows = [Evidence("came back", quote(cause), why)]
    return accuse_of_silence(action, to, Severity.INFO if is_owned else Severity.WARNING, rows, fix)


def _is_left_to(action: Action, to: Address) -> bool:
    """The sender lets go all the same, and does not answer in the receiver's place."""
    said = fold(action.turn.answer[:2000]) if action.turn.end > action.step.end else ""
    return not said or core_name(to.name) in squash(said) or bool(_LETS_GO.search(said))


def _found_another_way(sight: Sight, action: Action, to: Address) -> bool:
    """Work that goes on with the other parts of a job does not make up for this one."""
    turn = action.turn
    if sight.stand_in(to.name, turn, action.step.end):
        return True
    later = [e for e in following(action) if e.asked_by is None or e.asked_by is not action.asked_by]
    later = [each for each in later if each.ran and not each.failure]
    at = turn.positions[action]
    others = [each for each in turn.actions[max(0, at - limits.LOOK_BACK) : at] if each.hands_over]
    # What every part's brief says, such as the customer's name, does not tell the parts apart.
    own = stems(brief_of(action)).difference(*(stems(each.arguments) for each in others))
    for each in later:
        if to.mode is Mode.TRANSFER or (each.tool == action.tool and not each.hands_over):
            return True
        if each.hands_over and (not own or share(own, stems(each.arguments)) >= 0.5):
            return True
        is_alike = own & (name_stems(each.tool) | wording(each)) or targets(each) & targets(action)
        if not each.hands_over and (is_alike or is_routing(each) or not each.has_effect):
            return True
    return False


def died_at_the_start(sight: Sight) -> Iterator[Accusation]:
    """An agent's span failed with nothing inside it, in a run whose other agents show their model calls."""
    tree = sight.run.tree
    dead = (each for each in tree.steps if each.kind is StepKind.AGENT and each.ending is Ending.FAILED)
    dead = (each for each in dead if each.agent and not (each.ceiling or tree.children.get(each)))
    for step in islice(dead, limits.LOOK_BACK):
        at = bisect_right(sight.actions, step.start, key=lambda each: each.start)
        recent = reversed(sight.actions[max(0, at - limits.LOOK_BACK) : at])
        action = next((e for e in recent if e.step is tree.parent[step] or names(e, step.agent)), None)
        before = bisect_right(sight.turns, step.start, key=lambda each: each.start)
        sender = action.turn if action else sight.turns[max(0, before - 1)]
        if not before or not sender.calls or sender.agent == step.agent or texts(step.outputs):
            continue
        later = sight.after(step.start)
        if sight.is_partial or any(each.agent == step.agent for each in later):
            continue
        if action and action.step is tree.parent[step]:
            is_made_good = _found_another_way(sight, action, Address(step.agent, Mode.DELEGATE))
        else:
            is_made_good = any(each.agent != sender.agent for each in later)
        if is_made_good:
            continue
        is_owned = sender.end > step.end and cues.FAILURE.search(fold(sender.answer[:2000]))
        yield Accusation(
            FindingKind.HANDOFF_UNRECEIVED,
            Severity.INFO if is_owned else Severity.WARNING,
            sender.agent,
            step,
            f"{step.agent} failed as it started, and never took up the work from {sender.agent}.",
            (Evidence("it failed with", quote(step.error), "before any model call or tool call"),),
            "mend the receiver's start, and have the sender treat its failure as one.",
            edge=(sender.agent, step.agent),
            subject=action.tool if action else step.agent,
        )


def accuse_of_silence(
    action: Action, to: Address, severity: Severity, rows: list[Evidence], fix: str, due: int = 0
) -> Accusation:
    sender = action.turn.agent
    name = "another agent" if is_named_in_content(action, to.name) else to.name
    deed = "transferred" if to.mode is Mode.TRANSFER else "delegated"
    how = f"tool {action.tool}" + ("" if action.ran else ", which never ran")
    return Accusation(
        FindingKind.HANDOFF_UNRECEIVED,
        severity,
        sender,
        action.step,
        f"{sender} {deed} to {name}, which never took up the work.",
        (Evidence("sent", quote(action.arguments), how), *rows),
        fix,
        edge=(sender, name),
        subject=action.tool,
        due=due,
    )
