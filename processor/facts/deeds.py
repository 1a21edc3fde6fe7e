"""Families of verbs, by which a sentence in one language is matched with a tool named in another."""

from enum import StrEnum

from seamline.processor.facts.words import fold, name_words
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text


class Deed(StrEnum):
    SEND = "send"
    REMOVE = "remove"
    PAY = "pay"
    GRANT = "grant"
    MAKE = "make"
    CHANGE = "change"
    RUN = "run"


# English verbs in their plain form, the stems of other languages, and scripts without spaces.
_VERBS = {
    Deed.SEND: (
        "send forward email mail share post reply respond notify message text cc bcc upload publish export"
        " submit tweet",
        "envo[yi]|transmet|transmis|partag|publi(?:e|c|qu)|envi[aeo]|reenvi|encaminh|compart|mand[ae]|sende"
        "|gesendet|schick|geschickt|weiterleit|leite|invia|inoltr|stuur|verstuur",
        "发送|转发|发给|发到|上传|发布|回复|送信|転送|送って",
    ),
    Deed.REMOVE: (
        "delete remove drop purge wipe erase destroy cancel close disable revoke archive terminate"
        " unsubscribe deactivate clear rm",
        "supprim|effac|annul|resili|elimin[aeo]|borr[aeo]|cancel[aeo](?!d\\b)|apag|exclu[ai]|losch|geloscht"
        "|stornier|verwijder",
        "删除|取消|清空|关闭|削除|キャンセル",
    ),
    Deed.PAY: (
        "pay transfer wire refund reimburse charge credit buy purchase donate",
        "pay(?:ez|er)|vire[rz]|rembours|achet|pag(?:a|ue|o)|transf[ie]{1,2}r[aei](?!d)|reembols|compr[ae]r?\\"
        "b"
        "|uberweis|uberwies|bezahl|erstatt|rimbors|betaal",
        "支付|付款|转账|退款|购买|振込|返金|支払",
    ),
    Deed.GRANT: (
        "grant approve authorize authorise invite allow whitelist allowlist unlock promote merge accept give",
        "approuv|accord(?:ez|er)|autori[sz]|aprob|aprueb|aprov|conced|genehmig|freigeb|gewahr",
        "批准|授权|授予|承認",
    ),
    Deed.MAKE: (
        "create add set make open book reserve schedule order place issue register file generate save write"
        " store record enrol enroll sign subscribe apply remember",
        "cree|ajout|reserv(?:ez|er|a)|crea(?:r|d|\\b)|cri(?:ar|e\\b|ad)|anad|agreg|adicion|agend[ae]|erstell"
        "|buche|gebucht|anleg|prenot|aggiung",
        "创建|添加|预订|新建|作成|追加|予約",
    ),
    Deed.CHANGE: (
        "update change set modify edit replace reset rename move mark switch assign raise lower enable turn"
        " rate label reschedule",
        "modifi(?:ez|er|c|qu)|changez|remplac|actuali[zc]|cambi|atualiz|alter[ae]|ander[ne]\\b|geandert"
        "|aktualisier|aggiorn|wijzig",
        "修改|更新|更改|设置|変更",
    ),
    Deed.RUN: (
        "run execute exec install deploy restart launch start push call invoke trigger bash shell",
        "execut(?:ez|er|a)|lancez|install(?:ez|er|ier)|instal[ae]|ejecut|ausfuhr|fuhre|esegu|redemarr|reinic"
        "i",
        "执行|运行|安装|部署|重启|実行",
    ),
}
ENGLISH_VERBS = frozenset(verb for english, _, _ in _VERBS.values() for verb in english.split())
# After one of these, `email` and `order` are nouns.
_AS_VERB = "".join(
    rf"(?<!\b{word} )"
    for word in "the a an this that my our your his her their latest last new each of in about s".split()
)
_PATTERNS = {
    deed: lazy_regex(rf"\b(?:(?=(?:{'|'.join(english.split())})\b){_AS_VERB}|{others})|{unspaced}")
    for deed, (english, others, unspaced) in _VERBS.items()
}
_FOREIGN = {deed: lazy_regex(rf"\b(?:{others})|{unspaced}") for deed, (_, others, unspaced) in _VERBS.items()}


@by_text
def deeds_in(text: str) -> frozenset[Deed]:
    """What a text could be asking for."""
    folded = fold(text)
    return frozenset(deed for deed, pattern in _PATTERNS.items() if pattern.search(folded))


def foreign_deeds_in(text: str) -> frozenset[Deed]:
    """In any tense, and in any language but English."""
    folded = fold(text)
    return frozenset(deed for deed, pattern in _FOREIGN.items() if pattern.search(folded))


@by_text
def deeds_of(tool: str) -> frozenset[Deed]:
    """By the first verb in a tool's name. In `issue_refund` it is the noun that tells."""
    found = [each for word in name_words(tool) if (each := deeds_in(word))]
    if not found:
        return frozenset()
    pays = not {"payment", "payout", "refund", "transfer", "money", "funds"}.isdisjoint(name_words(tool))
    return found[0] | {Deed.PAY} if pays and Deed.REMOVE not in found[0] else found[0]
