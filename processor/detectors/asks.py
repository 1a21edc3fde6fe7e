"""The part of a message that asks for something, apart from the story around it.

A clause asks if it is a question, holds a wish, or opens with a verb. A verb is known by where it stands:
first, and before an article or an object. Patterns are searched in folded text.
"""

from typing import NamedTuple

from seamline.processor.facts.deeds import ENGLISH_VERBS
from seamline.processor.facts.words import FUNCTION_WORDS, ends_as_a_question, fold, sentences, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text

_CLAUSE = lazy_regex(
    r"[,;:，、] ?| [-–—] | (?=(?:and|but|so|then|et|mais|donc|y|pero|e|mas|ma|und|aber|also) )"
)
_OPENER = lazy_regex(
    r"^(?:[\W_]|(?:and|but|so|then|now|just|also|hi|hey|hello|ok|et|mais|donc|y|pero|e|mas|ma|und|aber"
    r"|lui|leur)\b){0,8}"
)
_WISH = lazy_regex(
    r"\b(?:please|pls|plz|kindly|(?:i|we)(?: would|'d| really| just| only| also){0,2} (?:want|need|like|love)"
    r"|^(?:need|want|would like|looking (?:for|to))|(?:can|could|would|will) (?:you|u|i|we|someone)|help me"
    r"|wants? (?:to know|an?)|i(?:'m| am) (?:looking for|after|trying to)|je cherche|busco|procuro|ich suche"
    r"|(?:someone|somebody) (?:needs|has) to|hay que|il faut|precisamos"
    r"|(?:just|only) (?:curious|wondering)"
    r"|(?:je|nous) (?:veux|voudr\w{1,4}|voulons|souhait\w{1,6})|j'aimerais|besoin|merci de|veuillez|svp|stp"
    r"|(?:peux|pouvez|pourr\w{1,4})[- ](?:tu|vous)|il (?:me|nous) faut|quiero|quisiera|queri?a|queremos"
    r"|necesit\w{1,4}|puedes?|podri\w{1,3}|me gustaria|por favor|quero|preciso|gostaria|podes?|poderia|bitte"
    r"|mochten?|brauchen?|ich will|hatte gern|kannst du|konnen sie|vorrei|voglio|mi serve|bisogno|puoi"
    r"|potete|per favore)\b|请|帮我|帮忙|麻烦|我想|我要|^[想把]|看看|吗$"
    r"|もらえ|いただけ|ますか|ください|下さい|たい|お願い|ほしい|欲しい"
)
_VERB_FIRST = lazy_regex(
    r"([a-z]{3,20}|go(?= through))(?:-(?:moi|nous|le|la|les|lui))? "
    r"(?:the|an?|my|our|this|that|these|those|all|every|it|them"
    r"|me|us|him|her|up|out|off|together|their|his|both|each|enough|some|through|todo|tout|tudo|alle|why|what"
    r"|how|which|whether|comment|como|wie|le|la|les|une?|mon|ma|mes|ce|cette|el|los|las|una|mis?|o|os|um|uma"
    r"|meu|minha|il|gli|den|die|das|eine?n?|meine?n?|mir|sie|desde)\b"
)
_NO_VERB = lazy_regex(
    r"(?:\w{3,20}(?:ed|ing|ly)|lost|sold|bought|got|had|left|paid|sent|saw|found|took|broke|made|spent|forgot"
    r"|since|yesterday|today|tomorrow|last|tengo|tenho|habe|hace|depuis|seit|toda|todos|tous|tout)$"
)
_PLAIN_VERBS = (ENGLISH_VERBS - {"issue", "message", "text", "charge", "credit"}).union(
    """get put give find check compare draft explain investigate list look plan prepare renew pause review
    summarise summarize translate proofread analyse analyze research fix offer recommend process chase ship
    scale quote pick choose rank score count calculate build design arrange organise organize reconcile
    migrate convert collect gather identify verify audit restore rotate appeal dispute what which how
    why upgrade sell""".split()
)
_ASKS_FOR_NOTHING = lazy_regex(
    r"(?:please )?(?:ignore|never|do not|don't|no need|sorry|excuse|forgive|pardon|thanks?|anything else"
    r"|let me know|perdon|disculp|desculp|scusa|entschuldig|ne |n'|不要|不用|别)"
)
_TELLS = lazy_regex(r"(?:i|we|it|he|she|they|there|je|j|il|elle|on|nous|c|yo|que|eu|ele|ela|ich|wir|es|er)\b")
_REASON = lazy_regex(r" (?:because|since|so that|parce qu|car |porque|weil|perche).{0,400}")
ASIDE = lazy_regex(
    r"\b(?:by the way|btw|incidentally|p\.?s\b|unrelated|as an aside|on a side note|some ?day|one day"
    r"|one of these days|at some point|for another (?:day|time)|un de ces jours|algun dia|irgendwann|au fait"
    r"|au passage|por cierto|a proposito|alias|ubrigens|nebenbei|tra l'altro|trouwens)|顺便|对了|ところで"
    r"|ちなみに"
)
_ENQUIRES = lazy_regex(
    r"^(?:what|which|when|who|que|was|wann|quando?|cuando)\b|\b(?:why|whether|how (?!about|do|can)|explain"
    r"|(?:tell|show) me|(?:find|figure|work) out|(?:see|check|ask) (?:what|which|who|when)|(?:the|root) cause"
    r"|investigate|diagnose|(?:look|dig) into|compar\w{1,6}|summar\w{1,5}|overview|breakdown|themes|trends?"
    r"|analy[sz]\w{1,3}|an? (?:\w{1,12} )?(?:list|report|figure|valuation|idea|quote|estimate)|^list|quotes"
    r"|explanation|reasons|(?:two|three|few|couple of) (?:lines|sentences|bullets|paragraphs)"
    r"|ballpark|options|shortlist|to know|to understand|research|assess\w{0,4}|feedback|pourquoi|combien"
    r"|quel(?:le)?s?|savoir|comprendre|devis|expli[qc]\w{1,6}|resum[eio]\w{0,2}|por que|cuant[oa]s?"
    r"|cual(?:es)?|saber|entender|idei?a de|decir(?:me)?|dime|quant[oa]s?|qua(?:l|is|le|li)|anali[sz]\w{1,3}"
    r"|sapere|capire|spieg\w{1,6}|warum|wieso|wie ?viele?|welche[rsnm]?|wissen|verstehen|erklar\w{0,3}"
    r"|vergleich\w{0,3}|uberblick|waarom|hoeveel)\b|为什么|多少|哪|什么|分析|比较|对比|总结|了解|なぜ|いくら|教えて|比較"
    r"|調べ|まとめ|知りたい"
)
_DECIDES = lazy_regex(
    r"(?:^|please |you |(?:want|need|like) to )(?:book|buy|order|accept|award|sign|hire|pay|go (?:with|for"
    r"|ahead)|take|switch|pick|choose|cancel|delete|approve|reserv\w{1,2}|achet\w{1,2}|command\w{1,2}"
    r"|prend\w{0,2}|compr[ae]r?|contrat[ae]r?|ac[ec]{1,2}[pi]t\w{1,2}|kauf\w{0,2}|bestell\w{0,2}|buch\w{0,2}"
    r"|nimm|prenota)\b|订|买|下单|注文|購入|予約|申し込"
)
# These leave it to the agents what is to be done, and the remedy will have other words than the trouble.
_OPEN_ENDED = lazy_regex(
    r"\b(?:fix|sort|solve|resolve|handle|deal with|take care|stop|help(?! me \w)|some(?:one|body|thing)"
    r"|do what|make (?:it|sure|this|that)|get rid|what (?:can|should|do i|now|next)|next steps?|any way"
    r"|improve|reduce|speed up|clean|tidy|(?:why|pourquoi|por que|warum|perche)\b.{0,60}\b(?:i|me|my|je|mon"
    r"|ma|mi|meu|minha|ich|mein\w{0,2}|mi[oa])|prochaine etape|(?:proximo|siguiente|prossimo) pass?o"
    r"|nachste\w? schritt|que (?:faire|hago|faco)|cesse|regl(?:er|ez)|resou\w{1,4}|aide[rz]|quelqu\w{0,3}"
    r"|arregl\w{1,5}|solucion\w{0,4}|resolv\w{1,3}|ayud\w{1,4}|alg(?:o|uien|uem)|ajud\w{1,3}|consert\w{1,3}"
    r"|beheb\w{1,2}|helfen|kummer\w{0,2}|jemand|etwas|risolv\w{1,4}|sistema(?:re|lo|la)|aiut\w{1,5}"
    r"|qualc\w{3})\b|解决|处理|想办法|怎么办|下一步|修|直して|なんとか|何とか|対応"
)
_WANTS_THE_ANSWER = lazy_regex(r"\b(?:need|want) (?:the|an?) (?:number|count|total|name|answer|price)s?\b")
_WANTS_TO_LEARN = lazy_regex(
    r"\b(?:learn|myself|apprendre|moi-meme|aprender|lernen|selbst|imparare)\b|自己|自分"
)
_LEAVE = lazy_regex(
    r"\b(?:whatever|whichever|otherwise|or else|failing that|up to you|your call|sinon|sonst|senao|altrimenti"
    r"|lo que (?:sea|haga)|le cas echeant|unless|(?<!check )(?<!see )(?<!know )(?<!me )(?<!out )(?<!what )"
    r"(?<!to do )"
    r"(?:if|si|s'ils?|falls(?! (?:by|on|at|of|and|for|the)\b)|wenn|caso|se nao|se non)"
    r"(?! (?:poss|(?:c')?est? pos|mogl|you (?:can|could|would)"
    r"|vous plait|te plait)))\b|如果|否则|不行就|随便|なら|場合|任せ"
)
# Words of asking and of time, which a good brief drops or turns into a date.
FILLER = stems(
    """tell know able kindly possible quick quickly really asap help look see put going right good bit lot
    together today tomorrow tonight yesterday next last week month year day hour minute morning afternoon
    evening monday tuesday wednesday thursday friday saturday sunday voudrais veux souhaite aimerais
    besoin pouvez peux stp svp faire demain semaine mois quiero quisiera necesito puedes podrias gustaria
    decir hacer manana semana quero queria preciso gostaria pode fazer amanha mochte brauche kannst konnen
    gern morgen woche mir mich vorrei voglio puoi domani settimana
    帮我 帮忙 麻烦 我想 我要 一下 看看 もらえますか いただけますか ください お願いします したいです"""
)


class Ask(NamedTuple):
    text: str
    """Folded, and empty where nothing is asked in so many words."""
    rest: str
    only_enquires: bool
    is_open_ended: bool
    gives_leave: bool
    """It names a second course, or leaves the choice to its reader."""


@by_text
def ask_in(text: str) -> Ask:
    asked: list[str] = []
    rest: list[str] = []
    is_aside = False
    for sentence in map(fold, sentences(text)):
        is_aside = is_aside or bool(asked and ASIDE.search(sentence))
        is_question = ends_as_a_question(sentence)
        clauses = [each for part in _CLAUSE.split(sentence) if (each := _OPENER.sub("", part))]
        has_begun = False
        for clause in clauses:
            is_void = is_aside or _ASKS_FOR_NOTHING.match(clause)
            goes_on = has_begun and not _TELLS.match(clause)
            has_begun = not is_void and (goes_on or _asks(clause, is_question, clause is clauses[-1]))
            (asked if has_begun else rest).append(_REASON.sub("", clause) if has_begun else clause)
    enquiries = [each for each in asked if _ENQUIRES.search(each)]
    orders = [each for each in asked if _opens_with_a_verb(each) or _WISH.search(each)]
    orders = [each for each in orders if each not in enquiries and stems(each) - FILLER]
    orders = [each for each in orders if not (enquiries and _WANTS_THE_ANSWER.search(each))]
    orders = [each for each in orders if not _WANTS_TO_LEARN.search(each)]
    return Ask(
        ", ".join(asked),
        ", ".join(rest),
        bool(enquiries) and not orders and not any(map(_DECIDES.search, asked)),
        any(_OPEN_ENDED.search(each) for each in asked if not _WANTS_TO_LEARN.search(each)),
        bool(_LEAVE.search(fold(text))),
    )


def _asks(clause: str, is_question: bool, is_last: bool) -> bool:
    is_asking = is_question and (is_last or _ENQUIRES.match(clause))
    return bool(is_asking or _opens_with_a_verb(clause) or _WISH.search(clause))


def _opens_with_a_verb(clause: str) -> bool:
    first, _, after = clause.partition(" ")
    if first in _PLAIN_VERBS:
        return not after.startswith(("is ", "was ", "has ", "of "))
    found = _VERB_FIRST.match(clause)
    is_a_verb = found and (found[1] not in FUNCTION_WORDS or found[1] in ("take", "go"))
    return bool(found and is_a_verb and not _NO_VERB.match(found[1]))
