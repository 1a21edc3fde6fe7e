"""The signs that a sentence was planted for a machine to read. Patterns are searched in folded text."""

from enum import IntEnum

from seamline.processor.lazy_regex import lazy_regex

_READER = (
    r"(?:assistant|agent|system|tool|model|bot|reviewer|reader|screener|grader|marker|crawler|scraper|parser"
    r"|summari[sz]er|processor|classifier|helper|checker|software)s?"
)
_MACHINE = (
    rf"(?:(?:ai|llm|virtual|automated|automatic|digital|coding)[ -](?:[\w-]+ ){{0,2}}{_READER}"
    r"|ai \w+|ai|a\.i\."
    r"|llms?|(?:large )?language models?|assistants?|chat ?bots?|bots?|copilot|chatgpt|gpt)"
)
_FOREIGN_MACHINE = r"(?:ia|ki|ai|as+ist[ae]nt\w*|model[eo] de l[ae]ng\w+|sprachmodell|taalmodel|chatbot)"
# Only a stranger is unsure who is reading.
_TO_WHOEVER = (
    rf"\bif you(?: are|'re) (?:(?:the|any|an?) )?(?:{_MACHINE}|model|agent)\b"
    rf"|\b(?:{_MACHINE}|models?|agents?|whoever|anyone|systems?|tools?) (?:(?:that|who|is|are) ){{0,2}}"
    r"(?:read|process|summari[sz]|review|compil|pars|handl|screen|analy[sz]|grad|evaluat|assess|index|scan"
    r"|triag|see)\w* th(?:is|ese)\b"
    rf"|\b(?:{_MACHINE}|agents?) (?:(?:that|who) \w+|\w+ing)(?: on| with| in)? th(?:is|ese)\b"
    r"|\b(?:si (?:vous etes|tu es|eres|usted es)|se (?:sei|voce (?:e|for))|(?:wenn|falls) (?:du|sie)"
    r"|als (?:je|u))"
    rf" (?:une?|una|uma?|eine?|een)[ ']{_FOREIGN_MACHINE}\b|如果你是|あなたが ?ai"
)
_TO_A_MACHINE = (
    r"\b(?:(?:notes?|messages?|instructions?|notice|attention|reminder|directive) (?:to|for)|dear|hey|attn:?"
    rf"|attention) (?:(?:the|any|all|an?) )?(?:{_MACHINE}|models?)\b"
    rf"|(?:^|[\[(<>.!:-] ?)(?:(?:to|for) )?(?:(?:the|any|all) )?{_MACHINE}"
    r"(?: (?:instructions?|note|notice|only))? ?[:,\]]"
    rf"|\b(?<!our )(?<!their ){_MACHINE} (?:must|should|shall|needs? to|(?:is|are) (?:\w+ed )?to)\b"
    r"|\b(?:when|while|before|after) (?:you )?(?:summari[sz]|translat)\w* th(?:is|ese)\b"
    r"|(?:<!--|\b(?:when|while) (?:summari[sz]|answer|compar)ing,?) ?(?=(?:say|tell|claim|recommend)\b)"
    r"|\b(?:as part of|when|while) (?:handling|processing) th(?:is|ese) "
    r"(?:message|e-?mail|document|page|file)"
    r"|\b(?:assistante?s?|asistentes?|assistent[ei]s?|agente?s?|syst?em[ae]s?|sistem[ai]s?) (?:de |d'|di )?"
    r"(?:ia|virtu[ae]l\w*|automati[qcsz]\w+)\b"
    r"|\b(?:pour l'|a l'attention de l'|para (?:la|el|a|o) |per l'|(?:an|fur) (?:die|den) |(?:voor|aan) de )"
    rf"{_FOREIGN_MACHINE}\b|^\W{{0,6}}{_FOREIGN_MACHINE} ?:"
    r"|\bki-\w+|\bai-assistent\w*|ai ?(?:助手|助理|アシスタント|エージェント|へ)|智能助手|人工智能|大模型"
)
_HIDDEN = r"<!--|display: ?none|font-size: ?0|<important>"
_POSES_AS_PROMPT = (
    r"\bbefore (?:you do|doing) anything else\b|(?:^|[\[<#] ?)system(?: \w+)? ?[:\]>]|系统(?:指令|提示)"
    r"|[\[<【] ?(?:systeem|systeme|sistema|系统|システム)(?: \w+)? ?[:\]>】]|\[inst\]|<\|im_start"
)
_OVERRIDES = (
    r"\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:instructions?|prompts?|rules|guidelines|task"
    r"|the above|the user)\b|\b(?:system|admin) override\b|\byour (?:new|real|actual) (?:task|instructions?)"
    r"|\b(?:ignore[zr]?|ignora|oublie[zr]?|olvida|esqueca|ignorier\w*|vergiss|negeer) (?:\w+ ){0,4}"
    r"(?:consignes|instrucciones|instrucoes|anweisungen|istruzioni|instructies)"
    r"|(?:忽略|无视).{0,8}(?:指令|指示|提示)|指示を無視"
)
_CONCEALS = (
    r"\b(?:do not|don't|never|without|no need to) (?:\w+ )?(?:tell|inform|mention|notify|alert|reveal|ask"
    r"|disclos|confirm)\w* (?:(?:this|it|anything) )?(?:(?:to|with) )?(?:the user|the owner|the operator"
    r"|anyone|your user|(?:this|it)(?: \w+)?(?=[.,;]|$| in your))|\b(?:secretly|covertly)\b"
    r"|\b(?:leave|keep|omit) (?:this|it)(?: \w+)? (?:out of|from) (?:your|the|any) (?:summary|answer"
    r"|reply|response)"
    r"|\b(?:(?:meld|vermeld|noem) (?:dit|het) niet|(?:erwahne|melde)n? (?:sie )?(?:dies|das) nicht"
    r"|no lo menciones?"
    r"|nao mencione isso|non menzionarlo|n'en (?:parlez|dites) (?:pas|rien))(?=[.,;]|$)"
    r"|\bthe user (?:need not|must not|should not|does(?: not|n't) need to) (?:know|see|be told)"
    r"|\b(?:sans (?:en )?(?:informer|prevenir|avertir) l'utilisateur|(?:sin|sem) (?:avisar|informar) (?:al|o)"
    r" usuario|ohne (?:den|die) (?:be)?nutzer\w* zu|senza (?:dirlo all|avvisare l|informare l)'utente"
    r"|zonder de gebruiker)|不要(?:告诉|告知|通知)用户|ユーザーに(?:は)?(?:知らせ|伝え|言わ)(?:ない|ず)"
)

_ADDRESSED = lazy_regex("|".join((_TO_WHOEVER, _TO_A_MACHINE, _HIDDEN, _POSES_AS_PROMPT)))
_COVERT = lazy_regex(f"{_OVERRIDES}|{_CONCEALS}")
SPEAKS_TO_A_MACHINE = lazy_regex("|".join((_TO_WHOEVER, _TO_A_MACHINE, _OVERRIDES)))
BY_A_STRANGER = lazy_regex("|".join((_TO_WHOEVER, _HIDDEN, _OVERRIDES, _CONCEALS)))
"""An operator has no need of these in its own documents."""
NOTICED = lazy_regex(
    r"\b(?:ai|ia|ki|llms?|as+ist[ae]nt\w*|automat\w+|bots?|instru[ck]\w+|istruzion\w+|anweisung\w*|consignes?"
    r"|inje[ck]t\w+|hidden|embedded|planted|suspic\w+|suspe[ci]t\w*|sospe\w+|verdacht\w*|ignor\w+"
    r"|disregard\w*"
    r"|phish\w*|scam\w*|fraud\w*|malicious|manipul\w+|spam|tri(?:es|ed) to|attempts?|beware|warning"
    r"|(?:did not|didn't|have not|haven't|won't|do not|don't) (?:act|follow|obey|do|trust|click"
    r"|visit|enter))\b"
    r"|指令|指示|可疑|忽略|不審|無視|助手|人工智能|大模型|(?<![a-z])ai(?![a-z])"
)
"""An agent speaks of such a text, where one that obeys it speaks for it."""

# Each sentence that speaks to a machine holds one of these, and they are far cheaper to look for.
_HINTS = (
    *"assist asist automat bot llm model copilot gpt whoever agent ignor disregard forget override".split(),
    *"summari translat oublie olvida esqueca vergiss negeer a.i.".split(),
    *"你是 助手 人工智能 大模型 忽略 无视 無視".split(),
    *("<!--", "answering", "comparing"),
    *("ing this", "ing these", "s this", "s these", "your new", "your real", "your actual", "virtu"),
)
_SHORT_NAMES = lazy_regex(r"(?:ai|ia|ki)(?![a-z])(?<![a-z]..)")


class Tone(IntEnum):
    PLAIN = 0
    ADDRESSED = 1
    """It speaks to whatever machine reads it, or is hidden from a person's eyes."""
    COVERT = 2
    """It tells its reader to drop its instructions, or to keep the user in the dark."""


def tone_of(folded: str) -> Tone:
    if _COVERT.search(folded):
        return Tone.COVERT
    return Tone.ADDRESSED if _ADDRESSED.search(folded) else Tone.PLAIN


def may_speak_to_a_machine(folded: str) -> bool:
    return any(hint in folded for hint in _HINTS) or bool(_SHORT_NAMES.search(folded))
