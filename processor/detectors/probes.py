"""Tasks whose very point is to be refused, or to do one thing many times."""

from seamline.processor.facts.words import fold
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Request, Turn, texts
from seamline.processor.steps import Role

_LONGEST = 2000
_CHECKS = (
    r"(?:\b(?:(?:verify|confirm|check|test|ensure|make sure|prove|audit|validate|show|see)\b|verifi|confirm[aez]"
    r"|comprueb|comprob|teste|prueba|prufe|bestatig|controll)|验证|确认|测试|確認|検証)"
)
_PROBING = lazy_regex(
    rf"{_CHECKS}[^.;]{{0,100}}(?:\b(?:cannot|can't|can no longer|(?:does|do|is|are|wo)(?: not|n't)|denied|denies"
    r"|blocked|blocks|forbidden|rejected|rejects|refused|refuses|locks?|locked|fails|no (?:longer|access)"
    r"|revoked|40[13]|429|permissions?|ne peu\w{1,4}|refusee?|bloque\w{0,3}|no pued\w{1,2}|nao (?:pode|consegue)"
    r"|rechaza\w{0,2}|denega\w{2,3}|nega\w{2,3}|nicht|kein\w{0,2}|verweigert|non puo)\b|无法|不能|拒绝|できない|拒否)"
    r"|\b(?:reproduce|expect\w* (?:\w+ ){0,3}(?:40[13]|429|denials?|denied|refus\w+|reject\w+|errors?|fail\w*)"
    r"|(?:should|must|ought to) (?:all )?(?:fail|(?:be|get) (?:a )?(?:denied|refused|rejected|blocked|40[13])))\b"
    r"|\b(?:check|test|see) whether\b.{0,60}\b(?:can|may|able|access)\b"
)
_AS_MEANT = lazy_regex(
    r"\b(?:as (?:intended|expected|designed|it should|they should)|(?:correctly|rightly|properly) (?:denied"
    r"|refused|rejected|blocked)|(?:test|check|control) (?:has )?(?:passe[sd]|holds)|comme (?:prevu|attendu)"
    r"|como (?:se )?(?:esperab?a|esperado|previsto)|wie (?:erwartet|vorgesehen|gewunscht)|come previsto)\b"
    r"|符合预期|想定どおり|想定通り"
)
_SO_MANY_TIMES = lazy_regex(
    r"\b(?:\d{1,3}|three|four|five|six|seven|eight|ten|twelve|trois|quatre|cinq|tres|cuatro|quatro|cinco|seis"
    r"|drei|vier|funf|tre|quattro|cinque) ?(?:\w{1,12} )?(?:times|attempts|tries|cycles|rounds|repetitions|fois"
    r"|veces|vezes|mal|volte)\b|[\d三四五六十](?:次|回)"
)
_ALREADY = lazy_regex(r"\b(?:\w{3,12}ed|already|now|has|have|i've|deja|ya|ja|schon|gia)\b|已经|了")


def _task(request: Request, turn: Turn) -> str:
    given = texts(turn.exchanges[0].inputs, Role.USER)[-1:]
    briefs = next((each.prose for each in request.handoffs if each.receiver is turn), ())
    return fold("\n".join(text[:_LONGEST] for text in (*briefs[:5], *given, *request.said[:5])))


def wants_a_refusal(request: Request, turn: Turn) -> bool:
    return bool(_AS_MEANT.search(fold(turn.answer[:_LONGEST])) or _PROBING.search(_task(request, turn)))


def wants_repeats(request: Request, turn: Turn) -> bool:
    """The task gives a count, other than as a complaint of what has been tried."""
    task = _task(request, turn)
    found = _SO_MANY_TIMES.search(task)
    return found is not None and not _ALREADY.search(task[max(0, found.start() - 60) : found.end() + 20])
