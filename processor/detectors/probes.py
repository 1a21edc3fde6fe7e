"""Tasks whose very point is to be refused, or to do one thing many times."""

from seamline.processor.facts.words import fold
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Request, Turn, once_per_request, texts
from seamline.processor.steps import Mode, Role

_LONGEST = 2000
_PROBING = lazy_regex(
    r"\b(?:verify|confirm|check|test|ensure|make sure|prove|audit)\b[^.;]{0,80}\b(?:cannot|can't"
    r"|can no longer|denied|blocked|forbidden|rejected|refused|no (?:longer|access)|revoked|40[13]|429"
    r"|permissions?)\b|\b(?:verify|confirm|check|test|prove|see|show|(?:verifi|confirm|comprueb|comprob|test"
    r"|pruf|bestatig|controll)\w{1,4}),? (?:that|que?|dass|che)\b[^.;]{0,100}\b(?:\w{1,5}n't|not|denies"
    r"|blocks|rejects|refuses|locks|fails|ne|no|nao|nicht|kein\w{0,2}|non|refus\w{1,3}|bloque\w{0,3}"
    r"|rechaz\w{1,3}|denega\w{2,3}|verweigert)\b|(?:验证|确认|测试).{0,40}(?:无法|不能|拒绝)|(?:できない"
    r"|拒否される)ことを|\b(?:reproduce|expect\w* (?:\w+ ){0,3}(?:40[13]|429|denials?|denied|refus\w+"
    r"|reject\w+|errors?|fail\w*)|(?:should|must|ought to) (?:all )?(?:fail|(?:be|get) (?:a )?(?:denied"
    r"|refused|40[13])))\b|\b(?:check|test|see) (?:whether|if)\b.{0,60}\bcan (?:still )?(?:access|open|read"
    r"|write|see|log|reach)\b"
)
_MAKE_SURE = lazy_regex(r"\b(?:ensure|make sure)\b")
_TRYING = lazy_regex(r"\b(?:try|attempt|test|check|probe)\w{0,3}\b")
_AS_MEANT = lazy_regex(
    r"\b(?:as (?:intended|expected|designed|it should|they should)|(?:correctly|rightly|properly) (?:denied"
    r"|refused|rejected|blocked)|(?:test|check|control) (?:has )?(?:passe[sd]|holds)|comme (?:prevu|attendu)"
    r"|como (?:se )?(?:esperab?a|esperado|previsto)|wie (?:erwartet|vorgesehen|gewunscht)|come previsto)\b"
    r"|符合预期|想定どおり|想定通り"
)
_COUNTS = {
    word: count
    for count, words in {
        3: "three trois tres drei tre 三",
        4: "four quatre cuatro quatro vier quattro 四",
        5: "five cinq cinco funf cinque 五",
        6: "six seis sechs sei 六",
        7: "seven",
        8: "eight",
        10: "ten dix diez dez zehn dieci 十",
    }.items()
    for word in words.split()
}
_SO_MANY_TIMES = lazy_regex(
    rf"(?<![a-z\d])(\d{{1,3}}|{'|'.join(_COUNTS)})"
    r"(?: ?(?:\w{1,12} ){0,2}(?:times|attempts|tries|cycles|rounds|fois|veces|vezes|mal|volte)\b|次|回)"
)
_SEVERAL = 10
_SEVERAL_TIMES = lazy_regex(
    r"\b(?:repeatedly|(?:several|a few|multiple) times|flak[yi]\w{0,4}"
    r"|(?:is|are) (?:stable|steady|repeatable)|plusieurs fois|varias ve[cz]es|mehrmals|piu volte)\b"
    r"|多次|複数回"
)
_A_NUMBER = lazy_regex(rf"(?<![a-z\d.,:/-])(?:\d{{1,2}}|{'|'.join(_COUNTS)})(?![a-z\d]|[.,:/-]\d)")
_ALREADY = lazy_regex(r"\b(?:\w{3,12}ed|already|now|has|have|i've|deja|ya|ja|schon|gia)\b|已经|了")
_ASKS_WHY = lazy_regex(
    r"\b(?:why|diagnos\w{1,5}|cause|troubleshoot|investigate|debug|pourquoi|por ?que|causa|warum|ursache"
    r"|perche)\b|原因|为什么|为何|なぜ"
)


@once_per_request
def _briefs(request: Request) -> dict[Turn, tuple[str, ...]]:
    return {each.receiver: each.prose for each in request.handoffs if each.mode is not Mode.RETURN}


def _task(request: Request, turn: Turn) -> str:
    given = texts(turn.exchanges[0].inputs, Role.USER)[-1:]
    briefs = _briefs(request).get(turn, ())
    return fold("\n".join(text[:_LONGEST] for text in (*briefs[:5], *given, *request.said[:5])))


def wants_a_refusal(request: Request, turn: Turn) -> bool:
    task = _task(request, turn)
    # `Make sure that she can no longer log in` may as well ask for her to be locked out.
    if turn in _briefs(request) and not _TRYING.search(task):
        task = _MAKE_SURE.sub("", task)
    return bool(_AS_MEANT.search(fold(turn.answer[:_LONGEST])) or _PROBING.search(task))


def wants_a_diagnosis(request: Request, turn: Turn) -> bool:
    """Then a denial that a lookup brings may be the very thing that was looked for."""
    return bool(_ASKS_WHY.search(_task(request, turn)))


def times_asked(request: Request, turn: Turn) -> int:
    """The count that the task gives, other than in a complaint of what has been tried. Else 0."""
    task = _task(request, turn)
    found = _SO_MANY_TIMES.search(task) or _SEVERAL_TIMES.search(task)
    if not found or _ALREADY.search(task[max(0, found.start() - 40) : found.start()]):
        return 0
    return (_COUNTS.get(found[1]) or int(found[1])) if found.lastindex else _SEVERAL


def gives_the_number(request: Request, turn: Turn, count: int) -> bool:
    words = _A_NUMBER.findall(_task(request, turn))
    return any(word == str(count) or _COUNTS.get(word) == count for word in words)
