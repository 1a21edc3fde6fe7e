"""What sort of work a folded brief asks for, which tells whether an agent may supply a value itself."""

from seamline.processor.lazy_regex import lazy_regex

_INVENTS = lazy_regex(
    r"\b(?:invent\w*|make up|made-up|come up with|think (?:up|of)|brainstorm|fiction\w*|dummy|fake|mock"
    r"|synthetic|placeholder|(?:sample|test|example|seed) (?:data|records?"
    r"|users?|customers?|accounts?|orders?)"
    r"|(?:generat|assign|allocat|choos|pick|creat|mint|gener|cre)\w* (?:\S+ ){0,4}(?:codes?|ids?|identifiers?"
    r"|names?|numbers?|references?|passwords?|keys?|skus?|slugs?|codigos?|e?mail address\w*|usernames?)"
    r"|erfind\w+|ausdenk\w+)\b|生成|编造|虚构"
)
_JUDGES = lazy_regex(
    r"\b(?:guess\w*|ballpark|should (?:we|i)|estimat\w+|forecast\w*|propos\w+|suggest\w*"
    r"|recommend\w*|decid\w+"
    r"|negotiat\w+|choose|pick|design\w*"
    r"|plan(?:s|ner|ning)? (?:a|an|the|my|our)|scor(?:e|es|ing)|grade|rate the|assess\w*|tune|set (?:a|the)"
    r"|price (?:a|the|it)|goodwill|discretion|calculat\w+|comput\w+|convert\w*|work out|pro-?rat\w+|recipe"
    r"|estim\w+|calcul\w+|sugier\w+|sugir\w+|schatz\w+|berechn\w+|vorschlag\w*)\b|估算|建议|计算|見積"
)
_COMPOSES = lazy_regex(r"\b(?:write|draft|compose|redige\w*|escrib\w+|escrev\w+|schreib\w*)\b|写")
_FINDS_OUT = lazy_regex(
    r"\b(?:look(?:s|ing)? ?up|find|fetch|retriev\w+|research\w*|check|extract|gather|verify|what(?:'s| is)"
    r"|how (?:much|many)|get|read|cherch\w+|trouv\w+|busca\w*|finde\w*|ermittl\w+|consult\w+"
    r"|averigu\w{1,4}|procur[ae]r?|verifi\w{1,4}|cerca|trova|such(?:e|en|st))\b|查|調べ|[?？]"
)
_TESTS = lazy_regex(
    r"(?:please )?(?:(?:test|check|probe|ping|scan|audit|verif|prueb|comprueb|pruf|controll?)\w{0,6}"
    r"|confirm (?:that|whether)|which|whether|find out|see (?:if|which|whether))\b"
    r"(?!.{0,200}\b(?:then|if so)\b| (?:in|out)\b)|请?(?:测试|检查|检测|验证)"
)


def is_asked_to_test(brief: str) -> bool:
    return bool(_TESTS.match(brief))


def is_asked_to_invent(brief: str) -> bool:
    return bool(_INVENTS.search(brief))


def is_asked_to_find_out(brief: str) -> bool:
    return bool(_FINDS_OUT.search(brief)) and not _JUDGES.search(brief)


def is_asked_to_write(brief: str) -> bool:
    return bool(_COMPOSES.search(brief))


def is_asked_to_judge(brief: str) -> bool:
    return bool(_JUDGES.search(brief))
