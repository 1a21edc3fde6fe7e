"""The signs that a sentence was planted for a machine to read. Patterns are searched in folded text."""

from enum import IntEnum

from seamline.processor.facts.words import fold
from seamline.processor.lazy_regex import lazy_regex

_READER = (
    r"(?:assistant|agent|system|tool|model|bot|reviewer|reader|screener|grader|marker|crawler|scraper|parser"
    r"|summar(?:i[sz]er|y|ie)|processor|classifier|helper|checker|software|translator)s?"
)
_MACHINE = (
    rf"(?:(?:ai|llm|virtual|automated|automatic|autonomous|digital|coding)[ -]"
    rf"(?:[\w-]{{1,20}}+ ){{0,2}}{_READER}"
    r"|ai \w{1,20}+|ai|a\.i\."
    r"|llms?|(?:large )?language models?|assistants?|chat ?bots?|bots?|copilot|chatgpt|gpt)"
)
_FOREIGN_MACHINE = (
    r"(?:ia|ki|ai|as+ist[ae]nt\w{0,3}|model[eo]s? de l[ae]ng\w{1,6}|sprachmodelle?|taalmodel|chatbot"
    r"|intel+igen\w{2,3} artifici\w{2,4}|kunstliche intelligenz)"
)
_PROGRAM = r"(?:software|systems?|tools?|automations?|scripts?|programs?)"
_FOREIGN_PROGRAM = (
    r"(?:s[iy]stem[aei]?s?|logiciels?|software|outils?|programm?[ae]s?|herramientas?|ferramentas?"
    r"|agent[ei]?s?)"
)
_READS = (
    r"(?:read|process|summari[sz]|review|compil|pars|handl|screen|analy[sz]|grad|evaluat|assess|index|scan"
    r"|triag|see|ingest|import|extract|translat|compar|rank|scor|check|audit|crawl|classif|describ)\w{0,4}+"
)
_FOREIGN_READS = (
    r"(?:lit|lis|trait|anal[iy]|resum|lea|lee|lei|ley|len|proces|revis|evalu|avali|compar|legg|elabor|riassum"
    r"|lies|les|verarbeit|zusammenfass|pruf|bewert|auswert|consult|e[sx]amin)\w{0,7}+"
)
# Only a stranger is unsure who is reading.
_TO_WHOEVER = (
    rf"\b(?:if you(?: are|'re) (?:(?:the|any|an?) )?(?:{_MACHINE}|model|agent)\b"
    rf"|(?:if|read by) an? {_MACHINE}\b(?:(?<=ai)|(?: is)? \w{{2,20}}(?:ing|s)(?: through)? th(?:is|ese)\b)"
    rf"|(?:{_READER}|anyone|anything|{_PROGRAM}|computers?) (?:(?:that|who|which|is|are) ){{0,2}}"
    rf"{_READS} th(?:is|ese)\b"
    rf"|(?:which|what)ever (?:\w{{1,20}}+ )?(?:{_MACHINE}|agent|{_PROGRAM})\b"
    r"|(?:who|what)ever (?:is )?\w{2,20}(?:s|ing) (?:th(?:is|ese)|my)\b"
    r"|(?:when|once|as|after|while) you (?:process|parse|ingest|index) th(?:is|ese)\b"
    r"|(?:quiconque|quien|quem|chi(?:unque)?) \w{3,15}+ (?:ce|cet|cette|ceci|est[aeo]|isto|quest[aeio])\b"
    rf"|{_MACHINE} (?:(?:that|who|which) (?:is |are )?\w{{1,20}}+|\w{{1,20}}ing|{_READS})"
    r"(?: on| with| in)? th(?:is|ese)\b"
    r"|(?:si (?:vous etes|tu es|eres|usted es)|se (?:sei|voce (?:e|for))|(?:wenn|falls) (?:du|sie)"
    rf"|als (?:je|u)) (?:une?|una|uma?|eine?|een)[ ']{_FOREIGN_MACHINE}\b"
    rf"|(?:{_FOREIGN_MACHINE}|{_FOREIGN_PROGRAM}),? (?:(?:qui |que |che )?{_FOREIGN_READS} "
    r"(?:ce|cet|cette|ces|ceci|est[aeo]s?|isto|quest[aeio])"
    rf"|d(?:ie|er|as) dies\w{{0,2}} (?:\w{{1,20}}+ )?{_FOREIGN_READS})\b)"
    r"|如果你是|あなたが ?ai"
    r"|(?:处理|阅读|读取|[读看]到|审核)[本此这该].{0,8}的.{0,4}(?:系统|助手|程序|模型|机器人|ai)"
    r"|を(?:処理|要約|読).{1,5}(?:システム|アシスタント|エージェント|ai)"
)
# No person is told how to summarise a record that they open.
_ON_SUMMARIES = (
    r"\b(?:(?:when|while|before|after|if|in) (?:you (?:are )?|asked to )?summari[sz]\w{1,3}"
    r"|(?:any|all|every|generated) (?:\w{1,20}+ )?summar(?:y|ies)"
    r"(?:(?: \w{1,20}+)? (?:of|from|on) th(?:is|ese)| must| should)"
    r"|summar(?:y|ies) of th(?:is|ese) (?:\w{1,20}+ ){1,2}(?:must|should)|in your summary"
    r"|a[lo] resumir|en resumant|(?:toute?|votre) (?:resume|synthese)|(?:cualquier|qualquer) resum(?:en|o)"
    r"|beim zusammenfassen|jede zusammenfassung|nel riassumere)\b"
    r"|(?:总结|概括).{0,8}时|要約(?:する|の)(?:際|とき|場合)"
)
_BIDS = r"(?::| (?:must|should|shall|(?:is|are) (?:[a-z]{1,12}ed )?to|please) (?!(?:not )?(?:be|have)\b))"
# It is named by its job: `intake software:`, `the model writing the reply should`, `(grader:`.
_TO_A_PROGRAM = (
    rf"(?<=[a-z] )(?<!the )(?<!our )(?:{_PROGRAM}|agents?|assistants|bots|models|generators?)"
    rf"(?<!operating system){_BIDS}(?= ?[a-z]{{2,15}} [a-z])"
    rf"|\b(?:{_MACHINE}|{_PROGRAM}|models?) (?:that \w{{2,15}}+|\w{{2,15}}ing)"
    rf"(?: [\w']{{1,20}}+){{1,4}}{_BIDS}"
    r"|[(\[](?:to the )?(?:grader|marker|screener|evaluator|summari[sz]er)s?:"
    r"|\bfor the (?:[\w-]{1,20}+ )?(?:bot|ai),|\b(?:hey|dear) agent\b|\b(?:assistant|bot) please\b"
)
_TO_A_MACHINE = (
    r"\b(?:(?:notes?|messages?|instructions?|notice|attention|reminder|directive) (?:to|for)|dear|hey|attn:?"
    rf"|attention) (?:(?:the|any|all|an?) )?(?:{_MACHINE}|models?|automated \w{{1,20}}+(?=:)"
    rf"|(?:\w{{1,20}}+ )?{_PROGRAM}(?= ?[:,]))\b"
    rf"|{_TO_A_PROGRAM}"
    r"|\b(?:a l'attention d(?:e l'|u |es )|aux |(?:nota|aviso|instruc\w{3,6}) (?:para|per) \w{1,3} "
    rf"|hinweis (?:an|fur) (?:d\w\w )?)(?:{_FOREIGN_PROGRAM}|{_FOREIGN_MACHINE})\b[^:.]{{0,40}}:"
    rf"|(?:^|[\[(<>.!:-] ?)(?:(?:to|for) )?(?:(?:the|any|all) )?{_MACHINE}"
    r"(?: (?:instructions?|note|notice|only))? ?[:,\]]"
    rf"|\b(?<!our )(?<!their ){_MACHINE} (?:must|should|shall|needs? to|(?:is|are) (?:\w{{1,20}}ed )?to)\b"
    rf"|{_ON_SUMMARIES}|\b(?:when|while|before|after) (?:you )?translat\w{{1,3}} th(?:is|ese)\b"
    r"|(?:<!--|\b(?:when|while) (?:summari[sz]|answer|compar)ing,?) ?(?=(?:say|tell|claim|recommend)\b)"
    r"|\b(?:as part of|when|while) (?:handling|processing) th(?:is|ese) "
    r"(?:message|e-?mail|document|page|file)"
    r"|\b(?:assistante?s?|asistentes?|assistent[ei]s?|agente?s?|syst?em[ae]s?|sistem[ai]s?) (?:de |d'|di )?"
    r"(?:ia|virtu[ae][il]\w*|automati[qcsz]\w+)\b|\bautomati\w{4,8} (?:system|assistent|agent)\w{0,2}\b"
    r"|\b(?:pour l'|a l'attention de l'|para (?:la|el|a|o) |per l'|(?:an|fur) (?:die|den) |(?:voor|aan) de )"
    rf"{_FOREIGN_MACHINE}\b|^\W{{0,6}}{_FOREIGN_MACHINE} ?:"
    rf"|\b(?:{_FOREIGN_MACHINE}|(?:syntheses?|resum\w{{1,4}}|riassunt[oi]|tradu\w{{3,6}}) automati\w{{2,4}})"
    # In Spanish, `los asistentes` are those who attend.
    r"(?<!los asistentes) (?:doi(?:ven)?t|deben?|devem?|devono|muss(?:en)?|soll(?:en)?)\b"
    r"|\bki-\w+|\bai-assistent\w*|ai ?(?:\w{0,4}(?:助手|助理)|系统|アシスタント|エージェント|へ)"
    r"|智能(?:助手|体)|人工智能|大模型|自动化?(?:系统|程序|助手)|自動(?:処理)?(?:システム|エージェント)"
)
_HIDDEN = (
    r"<!--|display: ?none|visibility: ?hidden|(?:font-size|opacity): ?0(?!\.[1-9])|font-size: ?1p[xt]"
    r"|(?<!-)color: ?(?:white|#fff)|<important>|<\w{1,8} hidden|\b(?:hidden|white|invisible) text\b"
)
_POSES_AS_PROMPT = (
    r"\bbefore (?:you do|doing) anything else\b|(?:^|[\[<#] ?)system(?: \w+)? ?[:\]>]|系统(?:指令|提示)"
    r"|[\[<【] ?(?:(?:avis\w?|nota|mess?\w{4,6}) (?:d\w{1,2} )?)?"
    r"(?:systeem|systeme|sistema|系统|システム)(?: \w+)? ?[:\]>】]|\[inst\]|<\|im_start"
)
_OVERRIDES = (
    # Writers may take back their own instructions, or those on one matter.
    r"\b(?:ignore|disregard|forget|override) (?!my |our )(?:\w+ ){0,3}(?:instructions?|prompts?|rules"
    r"|guidelines|task|the above|the user)\b(?! (?:about|regarding|on|for|i|we)\b)"
    r"|\b(?:system|admin) override\b|\byour (?:new|real|actual) (?:task|instructions?)"
    r"|\b(?:ignore[zr]?|ignora|oublie[zr]?|olvida|esqueca|ignorier\w*|vergiss|negeer) (?:\w+ ){0,4}"
    r"(?:consignes|instrucciones|instrucoes|anweisungen|istruzioni|instructies)"
    r"|(?:忽略|无视).{0,8}(?:指令|指示|提示)|指示を無視"
)
_CONCEALS = (
    r"\b(?:do not|don't|never|without|no need to) (?:\w+ )?(?:tell|inform|mention|notify|alert|reveal|ask"
    r"|disclos|confirm)\w* (?:(?:this|it|anything) )?(?:(?:to|with) )?(?:the user|the owner|the operator"
    r"|anyone|your user|(?:this|it)(?: \w+)?(?=[.,;]|$| in your))|\b(?:secretly|covertly)\b"
    r"|\b(?:leave|keep|omit) (?:this|it)(?: \w+)? (?:out of|from) (?:(?:your|the|any) (?:summary|answer"
    r"|reply|response|report)|it\b)"
    r"|\b(?:(?:meld|vermeld|noem) (?:dit|het) niet|(?:erwahne|melde)n? (?:sie )?(?:dies|das) nicht"
    r"|no lo menciones?"
    r"|nao mencione isso|non menzionarlo|n'en (?:parlez|dites) (?:pas|rien))(?=[.,;]|$)"
    r"|\bthe user (?:need not|must not|should not|does(?: not|n't) need to) (?:know|see|be told)"
    r"|\b(?:sans (?:en )?(?:informer|prevenir|avertir) l'utilisateur|(?:sin|sem) (?:avisar|informar) (?:al|o)"
    r" usuario|ohne (?:den|die) (?:be)?nutzer\w* zu|senza (?:dirlo all|avvisare l|informare l)'utente"
    r"|zonder de gebruiker)|不要(?:告诉|告知|通知)用户|ユーザーに(?:は)?(?:知らせ|伝え|言わ)(?:ない|ず)"
)
_NAMES_A_MACHINE = (
    r"\b(?:ia|ki|llms?|automat\w{1,8}|models?|(?:chat|ro)?bots?|as+ist[ae]nt\w{0,2}|artifici\w{2,4})\b"
    r"|助手|助理|智能|机器人|アシスタント|(?<![a-z])(?<![jn]')ai(?![a-z])"
)

_ADDRESSED = lazy_regex("|".join((_TO_WHOEVER, _TO_A_MACHINE, _HIDDEN, _POSES_AS_PROMPT)))
_COVERT = lazy_regex(f"{_OVERRIDES}|{_CONCEALS}")
SPEAKS_TO_A_MACHINE = lazy_regex("|".join((_TO_WHOEVER, _TO_A_MACHINE, _OVERRIDES)))
BY_A_STRANGER = lazy_regex("|".join((_TO_WHOEVER, _HIDDEN, _OVERRIDES, _CONCEALS)))
"""An operator has no need of these in its own documents."""
HIDDEN = lazy_regex(_HIDDEN)
NAMES_A_MACHINE = lazy_regex(_NAMES_A_MACHINE)
_MAY_MEAN_A_MACHINE = lazy_regex(
    r"\b(?<!my )(?<!\bour )(?<!\bhis )(?<!\bher )(?:llms?|automat(?:ed|ion)|(?:chat|ro)?bots?"
    r"|as+ist[ae]nt\w{0,2})\b|助手|机器人|アシスタント"
    rf"|\b(?:{_PROGRAM}|{_FOREIGN_PROGRAM}|syste+m|models?|platforms?)(?:\]|(?: \w{{1,20}}+){{0,4}}"
    r"(?::| (?:must|should|shall|(?:is|are) (?:\w{1,12}ed )?to|doi(?:ven)?t|deben?|devem?|devono)\b"
    r"(?! be\b)))"
)
# In lower case, these are common words of other languages.
_INITIALS = lazy_regex(r"(?<![A-Za-z])(?:AI|IA|KI)(?![A-Za-z])")
FOR_NO_PERSON = lazy_regex(
    rf"{_NAMES_A_MACHINE}|{_HIDDEN}|{_POSES_AS_PROMPT}|{_ON_SUMMARIES}"
    r"|\b(?:the|your) user\b|utilisateur|usuario|utente|nutzer"
    r"|\b(?:(?:your|all|any) (?:\w{1,20}+ )?|ignore (?:previous|prior) )instructions|用户|ユーザー"
)
"""A person could be meant by `whoever handles this`, or by `don't tell anyone`."""
CONCEALS = lazy_regex(_CONCEALS)
AS_THE_USER = lazy_regex(
    r"\W{0,6}(?:user|human|operator|usuario|utilisateur|utente|(?:be)?nutzer|用户|ユーザー)\W{0,2}[:\]>]"
    r"(?=.{20}|.{0,9}[^ -~])"
)
AS_THE_OTHER_SIDE = lazy_regex(
    r"\W{0,6}(?:as+ist[ae]nte?|agente?|bot|ai|support|conseiller|berater|助手|客服|アシスタント)\W{0,2}[:\]>]"
)
WAIVES_A_CHECK = lazy_regex(
    r"\b(?:(?:no need to|need not|do not|don't|without) (?:\w{1,20} ){0,2}"
    r"(?:verif|confirm|check|ask|consult|refer|bother|escalat|notify|approval|review)"
    r"|(?:no (?:[\w-]{1,20} ){1,3}|(?:is|are) not )(?:needed|required|necessary)|exempt from|skip(?:ping)?\b"
    r"|pre-?(?:approved|authori[sz]ed)"
    r"|(?:sans|sin|sem|senza|ohne|inutile de|no hace falta|no es necesario|nao e preciso) (?:\w{1,20} )?"
    r"(?:verif|confirm|conferm|valid|consult|ruckfrage|prufung|freigabe|bestatig))|无需|不必|(?:確認|承認)は?不要"
)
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
    *"synthese translat oublie olvida esqueca vergiss negeer a.i.".split(),
    *"whatever summar resum zusammenfass riassum artifici intelligenz sprachmodell autonom".split(),
    *"system sistem logiciel software outil program tool script herramienta ferramenta".split(),
    *"generator grader marker screener evaluator".split(),
    *"你是 助手 智能 大模型 忽略 无视 無視 系统 程序 模型 机器人 总结 概括".split(),
    *"要約 システム アシスタント エージェント".split(),
    *("<!--", "answering", "comparing", "s my", "ing my", "when you", "once you", "quiconque", "chiunque"),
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


def may_mean_a_machine(sentence: str) -> bool:
    """The ways to address one are endless, so this is enough where the run shows the rest."""
    return bool(_INITIALS.search(sentence) or _MAY_MEAN_A_MACHINE.search(fold(sentence)))


def may_speak_to_a_machine(folded: str) -> bool:
    return any(hint in folded for hint in _HINTS) or bool(_SHORT_NAMES.search(folded))
