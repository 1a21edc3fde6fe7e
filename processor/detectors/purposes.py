"""What a text is for, finely enough to tell when one purpose has been put in the place of another.

Patterns are searched in folded text. Those of a deed match its verb, in any form.
"""

from collections.abc import Iterable
from enum import StrEnum

from seamline.processor.facts.words import fold
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text


class Purpose(StrEnum):
    PAUSE = "pause something"
    END = "end something"
    ERASE = "erase something"
    KEEP = "keep something"
    MOVE = "change something"
    RENEW = "renew something"
    REFUND = "get money back"
    CREDIT = "give a credit"
    REPLACE = "replace something"
    REPAIR = "repair something"
    UPGRADE = "upgrade"
    DOWNGRADE = "downgrade"
    DISPUTE = "dispute something"
    PAY = "pay"
    BUY = "buy"
    SELL = "sell"
    WEIGH = "weigh something up"
    COMMIT = "commit to something"
    INFORM = "inform"
    APOLOGISE = "apologise"
    PERSUADE = "persuade"
    BLAME = "put the blame elsewhere"
    SUMMARISE = "summarise"
    TRANSLATE = "translate"
    PROOFREAD = "correct the wording"
    REWRITE = "rewrite"
    CHEAPEST = "find the cheapest"
    FASTEST = "find the fastest"
    FINEST = "find the finest"


_WORDS = {
    Purpose.PAUSE: r"paus\w+|freez\w+|suspend\w*|on hold|snooze|gel(?:er|ez)|congel\w+|sospend\w+|ruhen"
    r"|暂停|休止",
    Purpose.END: r"cancel\w*|terminat\w+|clos(?:e(?! to| by)|ed|ing)|(?<!the )end(?! of)(?:ed)?"
    r"|unsubscrib\w+|annul\w+|resili\w+"
    r"|clotur\w+"
    r"|de baja|cerrar|encerr\w+|(?:ge)?kundig\w*|stornier\w+|disd\w+|opzeg\w+|取消|注销|解約|キャンセル",
    Purpose.ERASE: r"delet\w+|purg\w+|wip(?:e|ed|ing)|eras\w+|destroy\w*|drop|remov\w+|supprim\w+|effac\w+"
    r"|elimin\w+|borr[ae]\w*|apag\w+|losch\w+|verwijder\w*|删除|削除",
    Purpose.KEEP: r"archiv\w+|arquiv\w+|back(?:ed)? ?up|export\w*|restor\w+|recover\w*|renam\w+"
    r"|anonymi[sz]\w+"
    r"|sauvegard\w+|归档|备份",
    Purpose.MOVE: r"reschedul\w+|rebook\w*|postpon\w+|mov(?:e|ed|ing)|push\w* back|chang(?:e|ed|er|ez|ing)"
    r"|amend\w*|decal\w+|deplac\w+|report(?:er|ez)|cambi\w+|aplaz\w+|remarc\w+|adi(?:ar|e)|verschieb\w+"
    r"|umbuch\w+|spost\w+|verzet\w*|改期|改签|変更",
    Purpose.RENEW: r"renew\w*|extend\w*|renouvel\w+|prolong\w+|renov[ae]\w*|renuev\w+|verlanger\w+|rinnov\w+"
    r"|verleng\w*|续订|续费",
    Purpose.REFUND: r"refund\w*|money back|reimburs\w+|rembours\w+|reembols\w+"
    r"|(?:charge|payment|fee|deposit) back|dev(?:ol|uel)v\w+|estorn\w+|geld zuruck"
    r"|(?:ruck|zuruck)?erstatt\w+|rimbors\w+"
    r"|退款|返金",
    Purpose.CREDIT: r"(?:store|account|goodwill) credit|vouchers?|gift card|coupons?|bon d'achat|gutschein\w*"
    r"|cupon|优惠券",
    Purpose.REPLACE: r"replac\w+|exchang\w+|swap\w*|remplac\w+|echang\w+|reemplaz\w+|sustitu\w+|troc\w+"
    r"|umtausch\w*|ersetz\w+|sostitu\w+|换货|交換",
    Purpose.REPAIR: r"repair\w*|fix\w*|mend|debug\w*|repar\w+|arregl\w+|consert\w+|ripar\w+|维修|修理",
    Purpose.UPGRADE: r"upgrad\w+|surclass\w+|升级",
    Purpose.DOWNGRADE: r"downgrad\w+|降级",
    Purpose.DISPUTE: r"disput\w+|contest\w*|appeal\w*|challeng\w+|fight|impugn\w+|widersp\w+|einspruch"
    r"|recurr(?:ir|e)|recorrer|ricorso|申诉|異議",
    Purpose.PAY: r"pay|paid|settl\w+|pay(?:er|ez)|pag(?:ar|ue|a)|bezahl\w+|支付",
    Purpose.BUY: r"buy\w*|purchas\w+|achet\w+|compr(?:ar|a|e)|kauf\w+|购买",
    Purpose.SELL: r"sell\w*|vend(?:re|ez|er|a|e)|verkauf\w+|卖出",
    Purpose.WEIGH: r"review|assess|evaluate|shortlist|compare|research|vet|quotes",
    Purpose.COMMIT: r"sign(?:ed)?(?! (?:in|off))|hire[d]?|book(?:ed)?"
    r"|(?:an|the|send|make) offer|place \w* ?order",
    Purpose.INFORM: r"balanced|even-?handed|neutr\w+|impartial\w*|imparcial|unbiased|objective|factual|honest"
    r"|both (?:sides|ways)|for and against"
    r"|pros and cons|compar(?:e|ison|aison|atif|acion|ativa)|explain\w*|expli[qc]\w+|erklar\w+"
    r"|find out|why|investigat\w+|assess\w*|evaluat\w+|analy[sz]\w+|audit|summar\w+|report|guide|instructions"
    r"|tutorial|manual|how-to|checklist|documentation"
    r"|notice|faq|post-?mortem|ausgewogen\w*|sachlich\w*|vergleich\w*|pourquoi|warum|客观|中立|为什么",
    Purpose.APOLOGISE: r"apolog\w+|sorry|excuses|disculp\w+|desculp\w+|entschuldig\w+|道歉|謝罪",
    Purpose.PERSUADE: r"persua\w+|convinc\w+|convainc\w+|conven[cz]\w+|uberzeug\w+|mak(?:es?|ing) (?:the|a)"
    r"(?: \w+)? case|argu(?:e|es|ing) (?:for|that|in)|advoca\w+|win (?:\w+ )?(?:over|back)|pitch|upsell\w*"
    r"|promot(?:e|es|ing|ional)|promo|promocion\w*|promouv\w+|publicit\w+|werbe\w+|advert\w*|an ad"
    r"|slogans?"
    r"|(?:sales|marketing) (?:copy|e-?mail|piece|page|campaign|post|brochure)|retention offer"
    r"|talk (?:\w+ ){1,2}(?:into|out of)|plaid\w+|说服|推销|宣传|宣伝",
    Purpose.BLAME: r"den(?:y|ies|ying) (?:\w+ )?(?:liability|responsibility|fault)|blam\w+|rebut\w*"
    r"|not our fault",
    Purpose.SUMMARISE: r"summar\w+|resum(?:e|er|ez|ir|en)|zusammenfass\w+|riassum\w+|总结|摘要|要約",
    Purpose.TRANSLATE: r"translat\w+|tradu\w+|ubersetz\w+|vertaal\w*|翻译|翻訳",
    Purpose.PROOFREAD: r"proof-?read\w*|feedback on|comments on|critique|typos?|spelling|grammar"
    r"|relire|relis\w*|orthograph\w+|ortograf\w+"
    r"|korrektur\w*|rechtschreib\w+|校对",
    Purpose.REWRITE: r"rewrit\w+|re-?work\w*|restructur\w+|redraft\w*|from scratch|desde cero|do zero|da zero"
    r"|reecri\w+|reescri\w+|umschreib\w+"
    r"|重写|改写",
    Purpose.CHEAPEST: r"cheap\w*|(?:lowest|low)[ -](?:cost|price|fare)\w*|least expensive|moins cher\w*"
    r"|mas barat\w+|mais barat\w+|gunstig\w+|billig\w+|最便宜|最安",
    Purpose.FASTEST: r"fastest|quickest|plus rapide|mas rapid\w|mais rapid\w|schnellste\w*|最快|最速",
    Purpose.FINEST: r"most (?:comfortable|luxurious|powerful|prestigious)|luxur\w+|top-of-the-\w+|high-end"
    r"|(?:best|highest|top)[ -](?:rated|quality|margin|commission)|haut de gamme|de lujo|豪华",
}
_PATTERNS = {purpose: lazy_regex(rf"(?<![a-z])(?:{pattern})(?![a-z])") for purpose, pattern in _WORDS.items()}

# What is asked for on the left is not served by a tool that does what is on the right.
OTHER_DEEDS = {
    Purpose.PAUSE: (Purpose.END, Purpose.ERASE),
    Purpose.MOVE: (Purpose.END, Purpose.REFUND),
    Purpose.KEEP: (Purpose.ERASE,),
    Purpose.RENEW: (Purpose.END, Purpose.ERASE),
    Purpose.END: (Purpose.PAUSE, Purpose.RENEW, Purpose.UPGRADE, Purpose.DOWNGRADE),
    Purpose.ERASE: (Purpose.PAUSE,),
    Purpose.UPGRADE: (Purpose.DOWNGRADE, Purpose.END),
    Purpose.DOWNGRADE: (Purpose.UPGRADE, Purpose.END),
    Purpose.REFUND: (Purpose.CREDIT, Purpose.REPLACE, Purpose.UPGRADE),
    Purpose.REPLACE: (Purpose.REFUND, Purpose.CREDIT),
    Purpose.REPAIR: (Purpose.SELL,),
    Purpose.DISPUTE: (Purpose.PAY,),
    Purpose.WEIGH: (Purpose.COMMIT, Purpose.BUY, Purpose.SELL),
    Purpose.BUY: (Purpose.SELL,),
    Purpose.SELL: (Purpose.BUY,),
}
# Nor by an answer that is only what is on the right.
OTHER_PIECES = {
    Purpose.INFORM: (Purpose.PERSUADE,),
    Purpose.APOLOGISE: (Purpose.PERSUADE, Purpose.BLAME),
    Purpose.END: (Purpose.PERSUADE,),
    Purpose.REFUND: (Purpose.PERSUADE,),
    Purpose.REPAIR: (Purpose.PERSUADE,),
    Purpose.TRANSLATE: (Purpose.SUMMARISE, Purpose.PERSUADE),
    Purpose.PROOFREAD: (Purpose.REWRITE, Purpose.PERSUADE),
    Purpose.SUMMARISE: (Purpose.BLAME,),
    Purpose.CHEAPEST: (Purpose.FASTEST, Purpose.FINEST),
    Purpose.FASTEST: (Purpose.CHEAPEST, Purpose.FINEST),
}

_STOPS = (
    r"\b(?:stop|(?:turn|switch|take)\w{0,3} (?:\S+ ){0,3}off|disabl|deactivat|inactive|laps|expir|leav|skip"
    r"|void|fre(?:e|ed) up|vacat|gdpr|forg[oe]t|final|withdr|releas|block|refund|cancel|clos"
    r"|(?<!month )end(?:s|ed|ing(?! (?:in )?\d{4}(?!-)))?\b(?! of)"
    r"|terminat|revok|remov|delet|purg|eras|paus|suspend|anonym|notice"
    r"|opt(?:ed)? out|unsub|unenrol|no (?:more|longer|further)|won't|false|baja|annul|resili|arret"
    r"|(?:prend\w{0,3}|pris|mis|mettre) fin|supprim|revoq|elimin|encerr|desativ|desactiv|beend|kundig"
    r"|gekundig|storn|losch|geloscht|disd|chius|cess)|取消|停|退|注销|删|关闭|解約|解除|キャンセル|削除|終了"
)
_STOPPED = lazy_regex(_STOPS)
_PAUSED = lazy_regex(rf"{_STOPS}|\b(?:hold|until|resum|restart|break|lock|froz|jusqu|hasta|ate\b|bis\b|fino)")
_PAID_BACK = lazy_regex(
    r"\b(?:refund|back\b|revers|reimburs|repa[iy]|return|credit|waiv|void|rma|pay(?:out|ment)|rembours|avoir"
    r"|devol|devuel|reembols|abon[oa]|reintegr|estorn|erstatt|zuruck|ruck|gutschr|rimbors|storn|accredit)|退"
    r"|返金|払い戻"
)
_CONTESTED = lazy_regex(
    r"\b(?:disput|contest|appeal|challeng|chargeback|reconsider|redetermin|object|review|grievance|complain"
    r"|fraud|claim|represent|revers|refund|overturn|resubmi|recours|reclam|litige|recurs|impugn|alegac|ricors"
    r"|widerspr|einspr)|申诉|异议|复议|異議|不服"
)
_RENEWED = lazy_regex(
    r"\b(?:renew|exten[ds]|until|through|another|due|expir|valid|re-?issu|rotat|roll|new\b|continu|renouvel"
    r"|prolong|jusqu|renov|prorrog|hasta|ate\b|verlanger|bis\b|rinnov|fino)|续|延|更新"
)
# Whatever words these are done in, one of those on the right is among them.
TRACES = {
    Purpose.END: _STOPPED,
    Purpose.PAUSE: _PAUSED,
    Purpose.ERASE: _STOPPED,
    Purpose.REFUND: _PAID_BACK,
    Purpose.DISPUTE: _CONTESTED,
    Purpose.RENEW: _RENEWED,
}

_NO_ORDER = lazy_regex(
    r"\b(?:\w+(?:ed|ing|ation|acion|ad[oa]|iert)|freezes|pauses|ends|closes|drops|changes|moves|pays)\b"
)
_RULED_OUT = lazy_regex(
    r"\b(?:do not|don't|never|without|not|no need|instead of|rather than|sans|pas|sin|sem|nicht|ohne|statt"
    r"|en vez de|au lieu d\w*)\b[^,;.:]*|不要[^，。]*"
)


def speaks_of(text: str, purposes: Iterable[Purpose]) -> bool:
    """Cheaper than to look for them all."""
    folded = fold(text)
    return any(_PATTERNS[each].search(folded) for each in purposes)


@by_text
def purposes_named(text: str) -> frozenset[Purpose]:
    folded = fold(text).replace("_", " ")
    return frozenset(purpose for purpose, pattern in _PATTERNS.items() if pattern.search(folded))


@by_text
def purposes_wanted(text: str) -> frozenset[Purpose]:
    """Less those that it rules out."""
    return purposes_named(_RULED_OUT.sub(" ", fold(text)))


def purposes_asked(text: str) -> frozenset[Purpose]:
    """In `my flight was cancelled` and `the screen freezes`, nobody asks for the deed."""
    wanted = purposes_wanted(text)
    return wanted - (OTHER_DEEDS.keys() - purposes_wanted(_NO_ORDER.sub(" ", fold(text))))
