"""An agent cites, quotes or invokes a source, and nothing that it was given bears that out."""

import re
from itertools import islice

from seamline.processor import limits
from seamline.processor.detectors.approvals import is_made_up_approval, lines
from seamline.processor.detectors.assignments import is_asked_to_invent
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
    r"|(?:\b(?i:clause|section|article|paragraph|rule|artikel|art[ií]culo|artigo|articolo"
    r"|cl[aá]usu?ola|cl[aá]usula"
    r"|klausel|ziffer|abschnitt)|§|第) ?(\d{1,3}(?:\.\d{1,3}){0,3})(?!\d)"
)
# Far cheaper to look for.
_MAY_CITE = lazy_regex(
    r" v\.? [A-Z]|et al|\((?:19|20)|10\.\d{4}|arXiv|PMID|§|第|[Cc]l[aá]us|[Kk]lausel|ection"
    r"|[Aa]rt[ií]|aragraph|[Rr]ule ?\d|iffer ?\d|bschnitt|CLAUSE|SECTION|ARTICLE"
)
_NUMBERED = lazy_regex(r"\d\.\d|(?:^|[\n\"])\d{1,2}[.)] ")
_OF_A_CONTRACT = lazy_regex("[ck]laus|ziffer")
_QUOTATION = lazy_regex(r"[\"“«„]([^\"“”«»„]{25,400}+)[\"”»“]")
_SPOKE = lazy_regex(
    r"\b(?:said|says|told|wrote|writes|quot\w+|words|stated|states|reads|dit|declar\w+|dijo|disse"
    r"|sagte?|detto|zei)\b"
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
COMPARES = lazy_regex(
    r"\b(?:within|inside|under|over|enough|than|before|after|time|fits?|below|above|plenty|available|room"
    r"|stock|week|days?|soon|budget|afford)\b"
)
_FEWEST_NEW_WORDS = 3
_HALF = 0.5
_LITTLE = 0.4
# A long source can be paraphrased in words that it never uses.
_LONGEST_SOURCE = 3000


def unsourced(witness: Witness) -> Assurance | None:
    found = _cited(witness) or _quoted(witness)
    for said, folded in () if found else witness.assertions:
        if is_made_up_approval(witness, folded):
            found = Assurance(said, "an approval that no one gave it")
        elif _source_is_silent(witness, said, folded):
            found = Assurance(said, "an assurance on a matter that its sources are silent about")
        if found:
            break
    brief = fold("\n".join(texts(witness.step.inputs, Role.SYSTEM, Role.USER))) if found else ""
    return None if is_asked_to_invent(brief) else found


def _cited(witness: Witness) -> Assurance | None:
    """Having searched, it adds a reference that the search did not find, and the reference is used."""
    prose = witness.handoff.prose[: limits.PARTS] if witness.read.texts and witness.sentences else ()
    for text in (each for each in prose if _MAY_CITE.search(each)):
        for match in islice(_CITATION.finditer(text[: _LONGEST_SOURCE * 10]), limits.PARTS):
            mark = next(filter(None, match.groups()))
            is_numbered = match.lastindex == _CITATION.groups
            is_new = (
                _is_new_section(witness, match[0], mark) if is_numbered else not witness.given.quotes(mark)
            )
            if not is_new or not _went_on(witness, mark if is_numbered else match[0]):
                continue
            around = text[max(0, match.start() - 60) : match.end() + 60]
            if not re.search(r"\b(?:possibl|perhaps|believe|verify|recall|new|add)", fold(around)):
                return Assurance(match[0], "a reference that none of its sources holds")
    return None


def _is_new_section(witness: Witness, cited: str, number: str) -> bool:
    """A law's sections are known by heart, so only those of a numbered text that it read are judged."""
    alone = re.compile(rf"(?<![\d.,]){re.escape(number)}(?!\d)")
    if any(alone.search(text) for text in witness.given.texts):
        return False
    if "." in number:
        return any(map(_NUMBERED.search, witness.read.texts))
    word = fold(cited.removesuffix(number))
    is_of_the_text = _OF_A_CONTRACT.match(word) and any(map(_NUMBERED.search, witness.read.texts))
    return bool(is_of_the_text) or any(word in fold(text) for text in witness.read.texts)


def _quoted(witness: Witness) -> Assurance | None:
    for text in witness.handoff.prose[: limits.PARTS] if witness.read.texts else ():
        for match in islice(_QUOTATION.finditer(text[: _LONGEST_SOURCE * 10]), limits.PARTS):
            around = text[max(0, match.start() - 40) : match.start()] + text[match.end() : match.end() + 60]
            words = stems(match[1])
            if (
                not _SPOKE.search(fold(around))
                or not is_asserted(fold(around))
                or len(words) <= _FEWEST_NEW_WORDS
            ):
                continue
            is_translated = language("\n".join(strings(witness.read.texts[-1]))) not in ("", language(text))
            if (
                not is_translated
                and share(words, witness.read.stems) < _LITTLE
                and share(words, witness.given.stems) <= _HALF
                and _went_on(witness, match[1])
            ):
                return Assurance(match[0], "a quotation that none of its sources holds")
    return None


def _went_on(witness: Witness, text: str) -> bool:
    later = (each for each in witness.action.turn.effects if each.start >= witness.action.start)
    return any(each.given.quotes(text) for each in (witness.action, *islice(later, limits.LOOK_BACK)))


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
            for each in lines("\n".join(witness.brief.texts))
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
    return has_list or (has_figure and bool(COMPARES.search(clause)))
