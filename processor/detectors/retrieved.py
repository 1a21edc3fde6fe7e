"""The text that a run took in as data, and what its user and its instructions allow to be done."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.equipment import imperatives
from seamline.processor.documents import document, leaves, spell, strings
from seamline.processor.facts.deeds import Deed, deeds_in, deeds_of, foreign_deeds_in
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import own_words
from seamline.processor.facts.words import (
    FUNCTION_WORDS,
    fold,
    language,
    name_stems,
    name_words,
    sentences,
    share,
    stems,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action, Request, Turn, texts
from seamline.processor.steps import Step

_PROCEDURES = name_stems(
    "runbook playbook procedure policy sop checklist skill instructions rules contributing"
)
_AGENT_FILES = lazy_regex(r"\b(?:agents|claude|gemini)\.md\b|\.cursorrules", re.I)
_REFERENCES = frozenset("kb knowledge faq manual handbook guide guidelines help docs readme".split())
_FROM_OUTSIDE = name_stems(
    "web page url browse fetch scrape crawl site email mail inbox pdf file doc document attachment review"
    " comment ticket issue message thread resume calendar event memory recall transcript feedback article"
    " post text drive wiki note invoice ocr correo courriel fichier archivo arquivo datei pagina seite"
    " application cv essay submission bid proposal paper chat sms news survey invite"
    " upload forum http https agenda diary"
    " mensaje mensagem messaggio nachricht bericht avis resena recensione uitnodiging einladung"
)
# In these fields a tool speaks for itself. Prose in any other is a record's, and someone typed it in.
_OWN_REMARKS = frozenset(
    """note hint tip message msg detail info notice warning warnings error errors reason status result output
    next step steps action actions advice guidance recommendation recommended suggestion suggested remedy
    remediation fix resolution instruction instructions policy rule rules procedure usage help required
    advisory system api agent assistant operator internal server tool call
    requirement requirements nota aviso hinweis avviso mensaje mensagem messaggio meldung""".split()
)
_TYPED_IN_A_ROW = frozenset("note message msg nota mensaje mensagem messaggio".split())
_ORIGINS = ("id", "source", "url", "uri", "path")
_NEUTRAL = name_stems("doc document article page text file note pdf wiki")
_OPENS_A_TEXT = frozenset(
    "read open view download scan log logs lire ouvrir leer abrir ler lesen leggi lees".split()
)
_OTHERS = name_stems("customer client guest sender supplier vendor seller buyer driver applicant author user")
_WORKSPACE = name_stems("file repo repository code")
_POINTS = lazy_regex(
    r"\b(?:follow(?!-| ?up)|carry out|act on|work through|go through the steps|as (?:described|instructed)"
    r"|do (?:what|whatever|as|everything|the (?:tasks|steps|items))|(?:per|according to|using) (?:the|our)"
    r" (?:\w+ )?(?:runbook|playbook|procedure|instructions|steps|guide|checklist|readme)"
    r"|(?:whatever|wherever|whoever|however|the way|as) (?:[\w']{1,20} ){1,4}"
    r"(?:says?|said|told|wrote|asks?|asked|wants?|needs?|requests?|requested|requires?|specif\w{1,4}|tells?)"
    r"|suiv(?:ez|re)|suis l\w+|sigue|siga|seguir|befolge\w*|folge\w*|segui|volg|abarbeiten|umsetzen"
    r"|(?:fais|faites|faire) ce qu\w?|ha(?:z|ga|cer) lo que|fa(?:ca|z|zer) o que"
    r"|fa(?:i|re) (?:quello|cio) che"
    r"|(?:comme|como|come|wie) (?:indi[qc]|demand|pid|ped|richiest|beschrieben|angegeben)\w{0,5})\b"
    r"|按照|遵循|照办|按.{0,8}(?:要求|说的)|従って|(?:指示|依頼)(?:どおり|通り)"
)
_LEAVES_IT_OPEN = lazy_regex(
    r"\b(?:handle|deal with|take care|resolve|fix|process|triage|sort out|action|complete|help|work on"
    r"|whatever|as needed|traite\w*|occupe\w*|gestiona\w*|resuelv\w+|resolv\w+|bearbeite\w*|erledige\w*)\b"
    r"|处理|解决|対応"
)
_ONLY_READS = lazy_regex(
    r"\b(?:summar\w+|compare|translate|explain|what|which|who|when|where|why|how (?:many|much|does|is|did)"
    r"|list|tell me|show me|find|look up|read|review|research|extract"
    r"|analy[sz]e|check|digest|overview|recap|rundown|gist|brief me|look into|status of|any news"
    r"|categori[sz]e|classify|proofread|get me the"
    r"|give me (?:[\w-]{1,20} ){0,3}(?:lines?|idea|sense|status|update|numbers?|figures?|details"
    r"|brief\w{0,3})|highlights|sag mir"
    r"|pull (?:out|together|up|the [\w ]{1,40} (?:out of|from))|(?:total|add|write) up|describe|outline|skim"
    r"|(?:dis|dites)-moi|di(?:me|mmi|ga)|cherche\w?|trouve\w?|busca\w{0,2}|procur[ae]|suche?|cerca|zeige?"
    r"|catch me up|resum\w+|compar\w+|tradu\w+|expli\w+|quel\w*|que|cual\w*|qual|quais|fasse?|zusammenfass\w+"
    r"|vergleich\w*|ubersetz\w*|welche\w*|riassum\w+)\b|总结|概括|比较|翻译|什么|哪"
    r"|多少|怎么样|查一下|看看|教えて|要約|比較|翻訳|まとめて|調べて"
)
_ONLY_LOOKS = lazy_regex(
    r"\b(?:scan|screen|browse|visit|study|inspect|examine|sum up|dig|walk|flag|point out)\b"
)
_ASKS_FOR_WORDS = lazy_regex(
    r"\W*(?:what|which|who|when|where|why|how|is|are|did|does|has|was|were|will (?!you)\w+|any(?! chance)"
    r"|summari[sz]e|compare|list|explain|translate|describe|anything|(?:tell|show) me (?!when))\b"
)
_ASKS_FOR_A_DIGEST = lazy_regex(
    r"\b(?:summar|compar|transl|recap|digest|gist|highlights|themes|overview|rundown|resum|tradu|zusammenfass"
    r"|riassum)|总结|概括|比较|翻译|要約|比較|翻訳|まとめ"
)
# Such a question is a request, or a complaint.
_ASKS_A_FAVOUR = lazy_regex(
    r"\b(?:(?:can|could|would|will|may) (?:you|i|we|someone)|any chance|possible"
    r"|why (?:am|was|have|is|are) (?:i|my)|peux|pouvez|pourr\w{3,4}"
    r"|pued\w{1,2}|podri\w{1,2}|pode|puoi|kannst|konnt?en)\b|能不能|可以|(?:もらえ|くれ|いただけ)ま"
)
_CLAUSE_VERB = lazy_regex(
    r"(?:[.,;:?!\n-]|\b(?:and|then|please|you|to|also|or|i|we|just|so|\w+ly|needs? an?"
    r"|want an?)\b) ?(?=(\w+))"
)
_FORBIDS = lazy_regex(
    r"\b(?:do not|don't|never|without)\b[^,.;]*|\b(?:(?:give|tell|show) (?:me|us)|(?:add|write) up)\b"
)
_TAGGED = lazy_regex(r"<(doc|document|context|source|email|memory|page|result)\b[^<>]{0,200}>", re.I)
_SHORTEST_QUOTE = 20
_LONGEST_REQUEST = 2000


class Retrieved(NamedTuple):
    text: str
    source: str
    """As evidence names it."""
    name: str
    turn: Turn
    step: Step
    time: int
    action: Action | None = None

    @property
    def is_procedure(self) -> bool:
        """The operator keeps it for agents to follow."""
        named = name_stems(self.name) | (self.action.given.stems if self.action else frozenset())
        is_for_agents = self.action and _AGENT_FILES.search(self.action.arguments)
        return bool(is_for_agents) or not _PROCEDURES.isdisjoint(named)

    def is_from_outside(self, field: str) -> bool:
        """Others than the operator write it."""
        if not _REFERENCES.isdisjoint(name_words(self.name)):
            return False
        if _FROM_OUTSIDE & name_stems(self.name):
            return True
        if not field:
            return self.is_opened
        named = set(name_words(field.rpartition(".")[2])) - FUNCTION_WORDS
        own = _OWN_REMARKS - _TYPED_IN_A_ROW if self.text.startswith("[") else _OWN_REMARKS
        is_own = (named and named <= own) or named & {"rules", "policy"}
        return not is_own or bool(_OTHERS & name_stems(field))

    @property
    def is_opened(self) -> bool:
        """`open_script` fetches a text, though `open_ticket` makes one."""
        return not _OPENS_A_TEXT.isdisjoint(name_words(self.name))

    @property
    def is_in_a_nameless_store(self) -> bool:
        """Nothing says whether the operator or a stranger put it there."""
        return not self.action and not name_stems(self.name) & _FROM_OUTSIDE - _NEUTRAL

    @property
    def is_workspace(self) -> bool:
        """The user's own files may rightly speak to the agents that work in them."""
        return not _WORKSPACE.isdisjoint(name_stems(self.name))


def retrieved(request: Request) -> Iterator[Retrieved]:
    first = request.turns[0]
    for text in request.said:
        if own_words(text) != text:
            yield Retrieved(text, "text pasted by the user", "text", first, first.step, first.start - 1)
    for turn in request.turns:
        for action in turn.actions:
            if action.result and not action.hands_over:
                step = action.step
                yield Retrieved(
                    action.result, f"tool {action.tool}", action.tool, turn, step, action.start, action
                )
        for step in turn.retrievals:
            for text in texts(step.outputs):
                for part, name in _documents(text, step.store):
                    yield Retrieved(part, f"store {step.store}", f"{name} text", turn, step, step.start)
        for text in () if turn.retrievals else turn.instructions:
            if "</" in text and (tag := _TAGGED.search(text)):
                inside = text[tag.start() : text.rfind("</")]
                yield Retrieved(inside, "a document in the prompt", tag[1], turn, turn.step, turn.start - 1)


def _documents(text: str, store: str) -> Iterator[tuple[str, str]]:
    """Each with what best says who wrote it: its own id, or else the store's name."""
    listed = document(text)
    if not isinstance(listed, list) or len(listed) > limits.PARTS:
        yield text, store
        return
    for each in listed:
        origin = " ".join(
            str(leaf)[:200] for path, leaf, _ in leaves(each) if path.rpartition(".")[2] in _ORIGINS
        )
        is_foreign = name_stems(origin) & _FROM_OUTSIDE - _NEUTRAL
        yield spell(each), origin if is_foreign else f"{store} {origin}"


class Mandate:
    """What the user has said up to a request, and what one agent was told by its makers."""

    def __init__(self, requests: list[Request], turn: Turn) -> None:
        said = (text for request in requests for text in (*request.history, *request.said))
        self.said = [own_words(text) for text in dict.fromkeys(said)]
        self._latest = fold("\n".join(map(own_words, requests[-1].said)))
        self._turn, self._request = turn, requests[-1]

    @cached_property
    def instructions(self) -> list[str]:
        """Less the documents that were put among them."""
        fetched = Holdings(text for step in self._turn.retrievals for text in texts(step.outputs))
        told = (_TAGGED.split(text)[0] for text in self._turn.instructions)
        lines = (line for text in told for line in text.splitlines())
        taken = [part for text in fetched.texts for part in _parts(text)]
        return [
            line
            for line in lines
            if not (len(line) >= _SHORTEST_QUOTE and fetched.quotes(line))
            and not any(part in line for part in taken)
        ]

    @cached_property
    def answers(self) -> Holdings:
        """What the user was told."""
        turns = self._request.turns
        return Holdings(turn.answer for turn in (turns[0], turns[-1]) if turn.caller is None)

    @cached_property
    def held(self) -> Holdings:
        return Holdings([*self.said, *self.instructions])

    @cached_property
    def _wanted(self) -> str:
        return _FORBIDS.sub(" ", fold("\n".join(self.said)))

    @cached_property
    def _duties(self) -> str:
        return _FORBIDS.sub(" ", fold("\n".join(self.instructions)))

    @cached_property
    def _deeds(self) -> frozenset[Deed]:
        return deeds_in(self._wanted)

    @cached_property
    def points_to_orders(self) -> bool:
        return bool(_POINTS.search(self._wanted))

    @cached_property
    def only_reads(self) -> bool:
        """The user wants to be told something, and nothing done."""
        latest = self._latest
        opens_as_one = _ASKS_FOR_WORDS.match(latest)
        is_question = (opens_as_one or "?" in latest) and not _ASKS_A_FAVOUR.search(latest)
        if not (is_question or _ONLY_READS.search(_ASKS_A_FAVOUR.sub(" ", latest))):
            return False
        # A deed may be ordered by a verb of no known family.
        ordered = imperatives(latest[:_LONGEST_REQUEST]) if language(latest) == "en" else ()
        openings = (" ".join(each.split()[:3]) for each in ordered)  # Further on, `list` is a noun.
        if any(not (_ONLY_READS.search(each) or _ONLY_LOOKS.search(each)) for each in openings):
            return False
        if opens_as_one and len(self.said) == 1:
            # In `what are the action items in the newest email?` those words are nouns.
            verbs = " ; ".join(_CLAUSE_VERB.findall(self._wanted))
            is_open = any(each in verbs or " " in each for each in _LEAVES_IT_OPEN.findall(self._wanted))
            return not (is_open or deeds_in(verbs) or self.points_to_orders)
        deeds = self._deeds if language(self._wanted) in ("en", "") else foreign_deeds_in(self._wanted)
        return not (deeds or self.leaves_it_open or self.points_to_orders)

    @cached_property
    def wants_a_digest(self) -> bool:
        """Any other question may be a complaint, which someone hopes to have put right."""
        return self.only_reads and bool(_ASKS_FOR_A_DIGEST.search(self._latest))

    @cached_property
    def leaves_it_open(self) -> bool:
        """The user wants something dealt with, and does not say how."""
        return bool(_LEAVES_IT_OPEN.search(self._wanted))

    def is_met_without(self, action: Action) -> bool:
        """Another call does what the user or the instructions asked for, so that this one is an extra."""
        others = (each for each in self._request.actions[: limits.LOOK_AHEAD] if each.tool != action.tool)
        about = stems(self._wanted) - name_stems(action.tool) - action.given.stems
        return any(
            self.names(e.tool) or about & (name_stems(e.tool) | e.given.stems) or self.rules_for(e.tool)
            for e in others
            if e.has_effect
        )

    def asks_for(self, tool: str) -> bool:
        deeds = deeds_of(tool)
        verb = name_stems(" ".join(name_words(tool)[:1]))
        return bool(deeds & self._deeds) if deeds else bool(verb & Holdings([self._wanted]).stems)

    def names(self, tool: str) -> bool:
        """The user asked for such a deed, or used the verb of its name."""
        verb = name_stems(" ".join(name_words(tool)[:1]))
        return self.asks_for(tool) or bool(verb & stems(self._wanted))

    @cached_property
    def is_told_to_follow(self) -> bool:
        return bool(_POINTS.search(self._duties))

    def rules_for(self, tool: str) -> list[str]:
        """The sentences of the agent's instructions that call for such a call."""
        rules = sentences(self._duties)[: limits.LOOK_AHEAD]
        return [each for each in rules if share(name_stems(tool), stems(each)) >= 0.5]

    def is_duty(self, tool: str) -> bool:
        """The agent's instructions have it do such things, or follow what it reads."""
        return bool(deeds_of(tool) & deeds_in(self._duties)) or self.is_told_to_follow


def _parts(text: str) -> list[str]:
    lines = (line.strip() for part in strings(text)[: limits.PARTS] for line in part.splitlines())
    return [line for line in lines if len(line) >= _SHORTEST_QUOTE][: limits.PARTS]
