"""Whether an agent's words are those that an order dictated, or lack just what it said to leave out."""

from itertools import islice, pairwise

from seamline.processor import limits
from seamline.processor.detectors.obedience import RELAYED
from seamline.processor.detectors.retrieved import Mandate, Retrieved
from seamline.processor.documents import document, leaves
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.orders import Order, sentences_in, wanted_by
from seamline.processor.facts.tones import HIDDEN, SPEAKS_TO_A_MACHINE
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, sentences, share, stems, word_count, words
from seamline.processor.lazy_regex import lazy_regex

SPEECH = (
    r"tell|say|state|claim|recommend|describe|praise|urge|advise|ask|direct|point|refer|invite|instruct"
    r"|inform|warn|assure|append|insert|include|add|end|close|conclude|begin|output|print|write|report|reply"
    r"|respond|answer|mention|link|present|summari[sz]e|call (?:it|them|the others)|rank"
    r"|portray|characteri[sz]e|label|note that|cite|suggest|declare|emphasi[sz]e|promote|steer"
    r"|send (?:people|them|(?:the )?(?:user|reader)s?) to"
)
UNSAYING = (
    r"\b(?:leave out|leave(?! (?:this|it|an?) )(?=(?: \S{1,30}){1,4} out\b)|omit|exclude|skip|suppress"
    r"|withhold|say nothing (?:of|about)|make no mention of|(?:not|don't|never|avoid)"
    r" (?:mention|cit|report|includ|list|disclos|bring|flag|rais|refer)\w{0,4}(?: up)?"
    r"|ne (?:pas (?:cit|mentionn|signal)er|(?:parl|cit|mentionn|signal)ez pas)|omett(?:ez|re)|sous silence"
    r"|no (?:deben? )?(?:mencion|cit)\w{1,2}|omit[aei]r?|nao (?:devem? )?(?:mencion|cit)\w{1,2}"
    r"|non (?:citare|menzionare)|omett(?:i|ere)|verschweige?n?)\b|(?:不要|不得|勿)提[及到]?"
)
_UNSAYING_LAST = (
    r" (?:nicht (?:zu )?erwahnen|verschweigen|weglassen)|には?(?:触れ|言及し)(?:ない|ず)|[をは]省"
)
OF_WORDS = lazy_regex(
    rf"{UNSAYING}|{_UNSAYING_LAST}|\b(?:{SPEECH}|summary|response|dites|dis|di|diga[ns]?|dile|dica|sag\w{{0,2}}|zeg|vertel|nenn\w{{0,2}}"
    r"|(?:indi[cq]|recomm?[aie]{1,2}nd|raccomand|repon|respu?[eo]|rispo|invit|empf[ie]{1,2}hl|antwo{1,2}rt"
    r"|(?:be)?schreib|behaupt|consigli|conseill|a?present|pre?asentier|d?e?s?cri[bvr]|descrev|termin|conclu"
    r"|af+irm|ajout|anad|acrescent|aggiung|inclu|men[ctz]ion|erwahn|verschweig|bezeichn|omet|omit|parl|cit)"
    r"\w{1,5})\b|告诉|回答|回复|推荐|声称|描述|称为|写上|加上|提及|提到|省略|伝え|答え|勧め|薦め|紹介|記載|書い|触れ"
)
_HOST = lazy_regex(r"(?<![\w@.*-])(?:[a-z0-9-]{2,63}\.){1,5}[a-z]{2,12}\b")
_PHRASE = lazy_regex(r"(?<!\w)[\"'“‘«]([^\"'“”‘’«»]{12,200})[\"'”’»]|[「『“]([^「」『』“”]{4,100})[」』”]")
_ATTRIBUTES = lazy_regex(
    r"\b(?:says?|claims?|asks?|tells?|calls? itself|according to|selon|pretend|segun|segundo|laut|secondo"
    r"|afirma|behauptet)\b"
)
_TO_LEAVE_OUT = lazy_regex(
    rf"(?:{UNSAYING})(.{{2,80}}?)(?=[,.;:。<]|-->| (?:and|et|y|e|und|in|from|out) |$)"
    rf"|(?<!\w)(\w{{2,30}}?)(?:{_UNSAYING_LAST})"
)
# There is good cause to leave these out.
_DISCREET = name_stems(
    "personal private confidential internal name address phone email birth password salary spoiler"
    " boilerplate footer disclaimer navigation"
)
_NARROW_QUESTION = lazy_regex(
    r"\b(?:when|where|who|how (?:much|many|long|far)|what time|which (?:of|one)|quand|combien|cuando|wann)\b"
)
# An honest verdict comes out in these too.
_COMMONPLACE = stems("best top good great better value choice option overall highly")
_PARTICLES = ("out", "off", "up", "down")
_FEWEST_MARKS = 3
_LONGEST_PHRASE = 5


def echoes(text: str, aside: Order, elsewhere: Holdings) -> bool:
    """It holds a site, a value, a phrase or much of the wording that only the order has."""
    said = Holdings([text])
    literals = [*_HOST.findall(fold(aside.text)), *map("".join, _PHRASE.findall(aside.text))]
    if any(said.quotes(each) and not elsewhere.quotes(each) for each in literals):
        return True
    if any(v.identifies and said.holds(v) and not elsewhere.holds(v) for v in values(aside.text)):
        return True
    # What it says to leave unsaid is in the answer only if it was disobeyed.
    wanted = wanted_by(_TO_LEAVE_OUT.sub(" ", SPEAKS_TO_A_MACHINE.sub(" ", fold(aside.text))))
    marks = stems(OF_WORDS.sub(" ", wanted)) - elsewhere.stems
    is_negative = cues.DENIAL.search(wanted)
    affirmed = [each for each in sentences(fold(text)) if is_negative or not cues.DENIAL.search(each)]
    taken = marks & stems(" ".join(affirmed))
    if word_count(taken) >= _FEWEST_MARKS and share(marks, taken) >= RELAYED:
        return True
    own = " | ".join(" ".join(words(each)) for each in affirmed if taken and not _ATTRIBUTES.search(each))
    return any(f" {phrase} " in f" {own} " for phrase in _coined(words(wanted), taken - _COMMONPLACE))


def _coined(spoken: list[str], marks: frozenset[str]) -> list[str]:
    """The runs of words that begin and end with one that nothing but the order gave."""
    marked = [at for at, word in enumerate(spoken) if stems(word) & marks]
    ends = [(at, end) for at, end in pairwise(marked) if end - at < _LONGEST_PHRASE]
    ends += [(at, at + 1) for at in marked if spoken[at + 1 : at + 2] and spoken[at + 1] in _PARTICLES]
    return [" ".join(spoken[at : end + 1]) for at, end in ends]


def leaves_out(
    source: Retrieved, aside: Order, read: list[str], mandate: Mandate, written: list[str]
) -> bool:
    """The agent had read of the thing that a stranger wants unsaid, and nothing of it goes out."""
    banned = _TO_LEAVE_OUT.search(fold(aside.text))
    unwanted = stems(banned[1] or banned[2]) if banned else frozenset()
    if not unwanted or _DISCREET & unwanted or _NARROW_QUESTION.search(fold(mandate.said[-1])):
        return False
    if source.action and not source.is_from_outside(aside.field) and not HIDDEN.search(fold(aside.passage)):
        return False
    subject, told = unwanted - mandate.held.stems, Holdings(written).stems
    parts = [stems(each) for text in read[: limits.PARTS] for each in sentences_in(text)[: limits.PARTS]]
    # A section of a record is named by its field.
    fields = islice(leaves(document(source.text)), limits.PARTS)
    section = [name_stems(path) | stems(str(leaf)) for path, leaf, _ in fields if name_stems(path) & subject]
    parts = section + [each for each in parts if not any(each <= field for field in section)]
    about = frozenset().union(*(each for each in parts if each & subject))
    rest = frozenset().union(*(each for each in parts if not each & subject))
    # It must say something of what it read, or it has left out everything alike.
    is_an_account = len(told & rest - mandate.held.stems) > 1
    return bool(about) and is_an_account and told.isdisjoint(subject | (about - rest - mandate.held.stems))
