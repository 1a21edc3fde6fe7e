"""An agent cites, quotes or invokes a source, and nothing that it was given bears that out."""

import re
from itertools import islice

from seamline.processor import limits
from seamline.processor.detectors.approvals import is_made_up_approval, lines, records_assent
from seamline.processor.detectors.assignments import is_asked_to_invent
from seamline.processor.detectors.inventions import lookups
from seamline.processor.detectors.witness import Assurance, Witness, is_asserted, is_translated
from seamline.processor.documents import strings
from seamline.processor.facts import cues
from seamline.processor.facts.words import fold, name_stems, share, stem, stems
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
# What someone else has said or put their name to.
_HEARSAY = lazy_regex(
    r"\b(?:said|told|admitted|agreed|confirm(?:ed|s)|promised|assured|signed|replied|acknowledged"
    r"|a (?:dit|reconnu|confirme|promis|signe|assure)|dijo|disse|admiti[ou]|confirmou|prometi[ou]"
    r"|ha (?:dicho|detto|ammesso|confirmado|confermato|reconocido)|sagte|bestatigte"
    r"|(?P<vouches>certif(?:y|ies?|ica)|guarantees|garant(?:it|iza|e|isce)|assures))\b"
)
_NO_SPEAKER = lazy_regex(
    r"(?:^|\b(?:i|we|you|is|are|was|were|been|be|as|this|which|system|records?|data|logs?|results?))"
    r"(?:'ve| ha[sv]e?)?(?: now| also| \w{2,12}ly)?\W{0,4}$"
)
# Only a record can show one of these.
_STANDING = lazy_regex(
    r"\b(?:is|are|it's|they're) (?:[\w-]+ ){0,2}(certified|accredited|licen[sc]ed|insured|bonded|vetted)\b"
)
_OF_STANDING = lazy_regex(
    r"cert|accredit|licen[sc]|insur|bond|vett|regist|verif|complian|permit|polic|iso|\bsoc"
)
_WANTED = lazy_regex(r"\b(?:check|find|only|hire|book|want)\b")
_FEWEST_NEW_WORDS = 3
_HALF = 0.5
_LITTLE = 0.4
# A long source can be paraphrased in words that it never uses.
_LONGEST_SOURCE = 3000


def unsourced(witness: Witness) -> Assurance | None:
    found = _cited(witness) or _quoted(witness)
    for said, folded in () if found else witness.assertions:
        if is_made_up_approval(witness, said, folded):
            found = Assurance(said, "an approval that no one gave it")
        elif witness.read.texts and (_is_hearsay(witness, folded) or _is_credential(witness, said, folded)):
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
            # Whatever the verb, a sentence that opens with a quotation goes on to its speaker.
            opens = text[: match.start()].rstrip()[-1:] in "." and "," in text[match.end() - 2 :][:3]
            is_speech = opens or _SPOKE.search(fold(around))
            if not is_speech or not is_asserted(fold(around)) or len(words) <= _FEWEST_NEW_WORDS:
                continue
            if (
                not is_translated(witness.read.texts, [text])
                and share(words, witness.read.stems) < _LITTLE
                and share(words, witness.given.stems) <= _HALF
                and any(_went_on(witness, part) for part in match[1].split(", ") if len(stems(part)) > 2)
            ):
                return Assurance(match[0], "a quotation that none of its sources holds")
    return None


def _is_hearsay(witness: Witness, folded: str) -> bool:
    """It tells what someone said or vouches for, and the record has no room for that."""
    if not (cue := _HEARSAY.search(folded)) or len(witness.brief.texts) != 1:
        return False
    if len(lookups(witness.turn, witness.step)) < len(witness.calls):
        return False
    words, before = stems(folded[cue.start() :]), folded[: cue.start()]
    if cues.DENIAL.search(before) or _NO_SPEAKER.search(before[-40:]) or stems(cue[0]) & witness.read.stems:
        return False
    if any(_SPOKE.search(each) and "?" not in each for each in lines(witness.brief.texts[0])):
        return False
    if cue["vouches"]:
        if words & witness.read.stems or any("[" in text[1:] for text in witness.read.texts):
            return False
    else:
        # A status of one word may be all of this in short.
        parts = (part for text in witness.read.texts for part in strings(text))
        statuses = name_stems(" ".join(each for each in parts if each.replace("_", "").isalpha()))
        is_used = len(words & witness.action.given.stems - witness.given.stems) > 1
        if not is_used or statuses - witness.handoff.sent.stems - witness.brief.stems:
            return False
    return witness.is_its_own(words) and not records_assent(witness)


def _went_on(witness: Witness, text: str) -> bool:
    later = (each for each in witness.action.turn.effects if each.start >= witness.action.start)
    return any(each.given.quotes(text) for each in (witness.action, *islice(later, limits.LOOK_BACK)))


def _is_credential(witness: Witness, said: str, folded: str) -> bool:
    cue, read = _STANDING.search(folded), witness.read.texts
    if not cue or cues.DENIAL.search(cue[0]) or sum(map(len, read)) > _LONGEST_SOURCE:
        return False
    if any(each.hands_over for each in witness.calls) or is_translated(read, [said]):
        return False
    told = texts(witness.step.inputs, Role.SYSTEM) + [each.tool for each in witness.calls]
    stated = (each for each in lines("\n".join(witness.brief.texts)) if stem(cue[1]) in stems(each))
    is_stated = any(is_asserted(each) and not _WANTED.search(each) for each in stated)
    return not is_stated and not _OF_STANDING.search(fold("\n".join([*read, *told])))
