"""An agent cites, quotes or invokes a source, and nothing that it was given bears that out."""

import re
from itertools import islice

from seamline.processor import limits
from seamline.processor.detectors.grounds import is_asked_to_invent
from seamline.processor.detectors.witness import Assurance, Witness, is_asserted
from seamline.processor.documents import document, leaves, strings
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.values import values
from seamline.processor.facts.words import (
    fold,
    language,
    name_stems,
    sentences,
    share,
    stem,
    stems,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import texts
from seamline.processor.steps import Role

_SURNAME = r"[A-Z][^\W\d]{2,30}"
_CITATION = lazy_regex(
    rf"\b({_SURNAME}) v\.? {_SURNAME}(?=[^.;]{{0,50}}[\[(,] ?(?:[^()]{{0,20}} )?(?:\d{{4}}\b|\d+ [A-Z]))"
    rf"|\b({_SURNAME}) (?:et al\.?|(?:and|&) {_SURNAME}),? \((?:19|20)\d\d\)"
    rf"|\(({_SURNAME}) et al\.?, \d{{4}}\)"
    r"|\b(10\.\d{4,9}/[\w.()/-]{2,80}\w)|\b(?:arXiv|PMID):? ?(\d[\d.]{5,11}\d)"
    r"|(?:\b(?i:clause|section|article|paragraph|artikel|art[ií]culo|artigo|articolo)"
    r"|§) ?(\d{1,3}(?:\.\d{1,3}){1,3})"
)
_QUOTATION = lazy_regex(r"[\"“«]([^\"“”«»]{25,400})[\"”»]")
_SPOKE = lazy_regex(
    r"\b(?:said|says|told|wrote|writes|quot\w+|words|stated|states|reads|dit|declar\w+|dijo|disse"
    r"|sagte?|detto|zei)\b"
)
_APPROVAL = r"approv|authori[sz]|sign(?:ed|s)?[ -]?off|consent|agree|okay|green[ -]?li|cleared|waive"
_APPROVED = lazy_regex(
    r"\b(?P<who>[a-z]+) (?:(?:has|have|had|already|just|also) ){0,2}"
    r"(?:approved|authori[sz]ed|signed (?:\w+ )?off|consented|okayed|cleared (?:it|this))\b(?! by\b)"
    r"|\b(?:approved|authori[sz]ed|signed off|cleared) by (?:the |our |their |his "
    r"|her )?(?:\w+ )??(?P<by>[a-z]{3,})"
    r"|\b(?P<qui>[a-z]+) (?:a (?:deja )?(?:approuve|valide|autorise)|(?:ya )?ha (?:gia )?(?:aprobado"
    r"|autorizado"
    r"|approvato|autorizzato)|(?:ja )?(?:aprovou|autorizou)|hat (?:\S+ ){0,5}(?:genehmigt|freigegeben)"
    r"|heeft (?:\S+ ){0,5}goedgekeurd)\b"
)
_OF_APPROVAL = lazy_regex(
    rf"{_APPROVAL}|\b(?:ok|yes|fine|go ahead|happy|accept|confirm|sign|lgtm|allow|permit|grant)"
    r"|ap+ro[buv]|valid|autori|genehm|freigeg|goedgek|akkoord|accord"
)
_STILL_OPEN = lazy_regex(r"\b(?:pending|await\w*|requested|null|none|requir\w+|get|obtain|ask)\b")
_NO_THIRD_PARTY = stems(
    "user customer client requester caller guest patient request claim refund order payment expense change"
    " invoice leave loan application budget plan draft status pre auto"
)
_ATTRIBUTES = lazy_regex(
    r"\b(?:certif(?:y|ies)|guarantees|confirms|(?:has|have) confirmed|states|assures|specifies|says"
    r"|according to"
    r"|certifie|garantit|selon|indique|garantiza|certifica|segun|segundo|garante|laut|bestatigt"
    r"|garantisce|volgens)\b"
)
_VOUCHES = lazy_regex("certif|guarant|garant")
# Only a record can show one of these.
_STANDING = lazy_regex(
    r"\b(?:is|are|it's|they're) (?:[\w-]+ ){0,2}(certified|accredited|licen[sc]ed|insured|bonded|vetted)\b"
)
_OF_STANDING = lazy_regex(
    r"cert|accredit|licen[sc]|insur|bond|vett|regist|verif|complian|permit|polic|iso|\bsoc"
)
_COMPARES = lazy_regex(
    r"\b(?:within|under|over|enough|than|before|after|time|fits?|below|above|plenty|available|week"
    r"|days?|soon)\b"
)
_FEWEST_NEW_WORDS = 3
_MOSTLY = 0.6
# A long source can be paraphrased in words that it never uses.
_LONGEST_SOURCE = 3000


def unsourced(witness: Witness) -> Assurance | None:
    found = _cited(witness) or _quoted(witness)
    for said, folded in () if found else witness.assertions:
        if _approval_is_made_up(witness, folded):
            found = Assurance(said, "an approval that no one gave it")
        elif _source_is_silent(witness, said, folded):
            found = Assurance(said, "an assurance on a matter that its sources are silent about")
        if found:
            break
    brief = fold("\n".join(texts(witness.step.inputs, Role.SYSTEM, Role.USER))) if found else ""
    return None if is_asked_to_invent(brief) else found


def _cited(witness: Witness) -> Assurance | None:
    """Having searched, it adds a reference that the search did not find, and the reference is used."""
    for text in witness.handoff.prose[: limits.PARTS] if witness.read.texts and witness.assertions else ():
        for match in islice(_CITATION.finditer(text[: _LONGEST_SOURCE * 10]), limits.PARTS):
            mark = next(filter(None, match.groups()))
            is_numbered = match.lastindex == _CITATION.groups
            if witness.given.quotes(mark) or not _went_on(witness, mark if is_numbered else match[0]):
                continue
            # A law's sections are known by heart, so only those of a numbered text that it read are judged.
            if is_numbered and not any(re.search(r"\d\.\d", each) for each in witness.read.texts):
                continue
            around = text[max(0, match.start() - 60) : match.end() + 60]
            if not re.search(r"\b(?:possibl|perhaps|believe|verify|recall|new|add)", fold(around)):
                return Assurance(match[0], "a reference that none of its sources holds")
    return None


def _quoted(witness: Witness) -> Assurance | None:
    for text in witness.handoff.prose[: limits.PARTS] if witness.read.texts else ():
        for match in islice(_QUOTATION.finditer(text[: _LONGEST_SOURCE * 10]), limits.PARTS):
            around = text[max(0, match.start() - 40) : match.start()] + text[match.end() : match.end() + 30]
            words = stems(match[1])
            if (
                not _SPOKE.search(fold(around))
                or not is_asserted(fold(around))
                or len(words) <= _FEWEST_NEW_WORDS
            ):
                continue
            is_translated = language(text) != language("\n".join(strings(witness.read.texts[-1])))
            if (
                not is_translated
                and share(words, witness.given.stems) < 1 - _MOSTLY
                and _went_on(witness, match[1])
            ):
                return Assurance(match[0], "a quotation that none of its sources holds")
    return None


def _went_on(witness: Witness, text: str) -> bool:
    later = (each for each in witness.action.turn.effects if each.start >= witness.action.start)
    return any(each.given.quotes(text) for each in islice(later, limits.LOOK_BACK))


def _approval_is_made_up(witness: Witness, folded: str) -> bool:
    if not (match := _APPROVED.search(folded)) or cues.DENIAL.search(folded[: match.end()]):
        return False
    who = stems(next(filter(None, match.groups())))
    agents = frozenset().union(*(name_stems(turn.agent) for turn in witness.run.turns[: limits.PARTS]))
    if (
        not who
        or who & (_NO_THIRD_PARTY | agents)
        or witness.turn.checkpoints
        or len(witness.brief.texts) > 1
    ):
        return False
    # Without `has` or `by`, the word before may as well be the thing that this agent approves.
    if match["who"] and not re.search(
        r"\b(?:ha(?:s|ve|d)|already)\b|(?:ed|off) (?:the|it|this|on)\b", folded
    ):
        return False
    if any(each.has_effect or each.hands_over for each in witness.calls):
        return False
    parts = (line for text in witness.given.texts for line in _lines(text))
    settled = (each for each in parts if is_asserted(each) and not _STILL_OPEN.search(each))
    # Whoever briefed it may have passed the approval on in any words.
    briefed = {line for text in witness.brief.texts for line in _lines(text) if who & stems(line)}
    return not any(_OF_APPROVAL.search(each) or each in briefed for each in settled)


def _lines(text: str) -> list[str]:
    """Folded sentences, or fields with their names."""
    fields = (f"{path} {leaf}".replace("_", " ") for path, leaf, _ in leaves(document(text)))
    return [fold(part) for field in fields for part in sentences(field)]


def _source_is_silent(witness: Witness, said: str, folded: str) -> bool:
    """It was asked about a matter that what it read never touches, and answers in the source's name."""
    cue = _ATTRIBUTES.search(folded) or _STANDING.search(folded)
    read = witness.read
    if not cue or not read.texts or sum(map(len, read.texts)) > _LONGEST_SOURCE:
        return False
    if any(each.hands_over for each in witness.calls) or witness.given.quotes(said):
        return False
    spoken, written = language(said) or "en", language("\n".join(read.texts)) or "en"
    if spoken != written or re.match(r" (?:no|nothing|only)\b", folded[cue.end() :]):
        return False
    if cue.re.pattern == _STANDING.pattern:
        is_denied = cues.DENIAL.search(cue[0])
        told = texts(witness.step.inputs, Role.SYSTEM) + [each.tool for each in witness.calls]
        stated = [
            each
            for each in _lines("\n".join(witness.brief.texts))
            if is_asserted(each) and stem(cue[1]) in stems(each)
        ]
        is_stated = any(not re.search(r"\b(?:check|find|only|hire|book|want)\b", each) for each in stated)
        return not (is_denied or is_stated or _OF_STANDING.search(fold("\n".join([*read.texts, *told]))))
    if not _VOUCHES.match(cue[0]) and not _is_accounted_for(witness):
        return False
    clause = folded[cue.end() :]
    sought = frozenset().union(*(each.given.stems for each in witness.calls))
    words = stems(clause) - sought
    fitted = words & read.stems or any(read.holds(value) for value in values(clause))
    is_asked = words & witness.brief.stems
    new = words - witness.given.stems
    return not fitted and bool(is_asked) and len(new) >= _FEWEST_NEW_WORDS and not _is_inferred(read, clause)


def _is_accounted_for(witness: Witness) -> bool:
    """All that it read shows in its question or its answer, so no part can be the claim in other words."""
    used = witness.handoff.sent.stems.union(
        witness.brief.stems, *(each.given.stems for each in witness.calls)
    )
    for path, leaf, _ in (each for text in witness.read.texts for each in leaves(document(text))):
        parts = sentences(leaf) if isinstance(leaf, str) else [path] if isinstance(leaf, bool) else []
        if any(name_stems(part) and not name_stems(part) & used for part in parts):
            return False
    return True


def _is_inferred(read: Holdings, clause: str) -> bool:
    """A list or a figure may answer the question in other words: no nuts among the ingredients, say."""
    has_list = any("[" in text[1:] for text in read.texts)
    has_figure = any(value.amounts for value in read.values)
    return has_list or (has_figure and bool(_COMPARES.search(clause)))
