"""Whether a tool call worked. Most tools report failure in a result whose span is OK."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from seamline.processor.documents import document, spell, strings
from seamline.processor.facts import cues
from seamline.processor.facts.words import fold, name_stems, name_words, stems
from seamline.processor.lazy_regex import lazy_regex

_ERROR_TEXT = lazy_regex(
    r"\W{0,4}(?:(?:tool |api |http |function )?(?:error|erreur|erro|errore|fehler|fatal|exception"
    r"|failure)\b(?! (?:rate|count|budget|log|code \w+ means)s?\b)"
    r"|failed\b(?! (?:log|job|payment|attempt)\w*s\b)|an error occurred|traceback \(most"
    r"|\w{1,40}(?:error|exception)[:(]"
    r"|(?:http\S{0,5} |status:? )?[45]\d\d[ :-]{1,3}(?:bad|unauth|forbid|not |conflict|unproc|too many"
    r"|internal|service|gateway|payment req|client|server|error)"
    r"|http\S{0,5} [45]\d\d\b"
    r"|(?:permission|access|request|operation|payment|transaction) (?:was )?(?:denied|declined|rejected"
    r"|refused|failed|timed out)|(?:denied|declined|rejected|refused)[:.]"
    r"|unauthori[sz]ed|forbidden|not (?:authori[sz]ed|permitted|allowed)|unable to|could not|couldn't"
    r"|cannot|timed out|timeout[:.]|connection (?:refused|reset|timed)"
    r"|rate limit (?:exceeded|reached)|quota exceeded|insufficient|invalid |exit ?code:? ?[1-9]|echec|fallo"
    r"|falha|错误|失败|エラー)"
)
_REFUSED = (
    r"failed|failures?|rejected|refused|bounced|declined|denied|echecs?|(?:echou|refus|rejet)ee?s?|falhas?"
    r"|(?:recus|rejeit|neg|rechaz|deneg|rifiut|scart)a[dt][oaie]s?|fall(?:id[oa]s?|it[oaie])|respint[oaie]"
    r"|(?:fehlgeschlagen|abgelehnt|abgewiesen)e?|mislukt|geweigerd|afgewezen"
    r"|\w{0,4}(?:失败|拒绝|驳回|失敗|拒否|却下)数?"
)
_FAILED_WORDS = lazy_regex(
    rf"(?:\w+[ _])?(?:{_REFUSED}|err|error|errored|fail|forbidden|unauthori[sz]ed|invalid|timeout"
    r"|timed[ _]out|blocked|conflict|aborted|unavailable|undeliver\w+"
    r"|(?<!will[ _])not[ _](?!required|needed|applicable|due|started)\w+|rolled[ _]back"
    r"|erreur|errore?|erro|falhou|fehler|错误|エラー|nok|ko|未成功|[未不]通过|不可)"
)
_OK_FLAGS = frozenset(
    "ok success succeeded successful sucesso succes exito erfolg erfolgreich successo 成功".split()
)
_ERROR_FLAGS = frozenset(
    """iserror error errors exception errormessage errorcode errcode err erreur erreurs erro erros
    errore errores fehler 错误 エラー""".split()
)
STATUS_FIELDS = frozenset(
    """status state result outcome decision verdict disposition response statut etat resultat estado situacao
    resultado stato esito ergebnis zustand 状态 结果 状態 結果 ステータス""".split()
)
_CODE_FIELDS = {"status", "statuscode", "httpstatus", "http", "code", "httpcode"}
_EXIT_FIELDS = {"exitcode", "returncode", "exitstatus", "exit", "rc"}
_CHANGE_COUNTS = lazy_regex(
    r"(?:rows?|records?)?(?:affected|updated|modified|matched|changed|inserted|deleted|sent|written"
    r"|delivered|accepted)(?:rows?|records?|count)?|rowcount"
    r"|(?:filas|linhas|lignes|registros)?(?:(?:afec?t|actualiz|atualiz|modific)ad[oa]s|modifiee?s)"
    r"|aktualisiert|geandert|aggiornat[ie]|(?:影响|更新|匹配|修改)[行条件]?数"
)
# Beside one of these, `changed: 0` is one line of a tally.
_OTHER_CHANGES = frozenset(
    "added destroyed removed imported upserted moved merged replaced archived copied renamed".split()
)
# These keep a record, and answer with it. Its fields then tell how the thing stands, not how the call went.
_KEEPS = frozenset("create save add draft schedule prepare generate update edit set log record".split())
_LATER_STAGES = frozenset("sent published confirmed accepted delivered".split())
_NOT_YET_SO = lazy_regex(
    r"not[ _](?:yet[ _])?(?:paid|shipped|sent|published|confirmed|charged|billed|invoiced|signed|verified"
    r"|reviewed|exceeded|reached|interested|delivered|submitted|assigned)"
)
_OF_WHAT_IS_LOGGED = frozenset("outcome result decision verdict disposition".split())
_FAILURE_COUNTS = lazy_regex(rf"(?:{_REFUSED})(?:count|items|ids|rows)?")
_BAD_EXIT = lazy_regex(
    r"exit(?:ed with)? ?(?:code|status)[:=]? ?[1-9]\d{0,2}\W{0,3}$"
    r"|\b[1-9]\d{0,4} (?:failed|failing)\b.{0,40}\b(?:passed|passing|in \d|total)"
)
_ERROR_CODE = lazy_regex(
    r"<Error>|\b(?:[A-Z][a-z]{2,20}){1,4}(?:Exceeded|Denied|Failed|Failure|NotFound|Exception|Error)\b"
    r"|\b[A-Z]{2,20}_(?:EXCEEDED|DENIED|FAILED|REJECTED|DECLINED|ERROR|NOT_FOUND)\b"
    r"|LIMIT_REACHED\b|! \[rejected\]"
)
# A command's log ends with how it ended: `rsync error: …`, `make: *** …`.
_LAST_WORDS = lazy_regex(r"(?:[\w.-]{1,30}:? )?(?:error|fatal|err!|\*\*\*)[: ](?! ?0\b|count|rate)")
_GOOD_IF_FALSE = lazy_regex("err|fail|dry|dupl|cach|partial|warn|pending|test|block|flag|requir|need|exist")
# A receipt may warn of what cannot be done from now on.
_FINAL = lazy_regex(
    r"cannot be (?:undone|reversed|recovered)|cannot be \w{1,20} (?:once|after|later)"
    r"|(?<=ed\. )\w{1,12} cannot (?:\w{1,20} ){1,4}(?:any ?more|from now)"
)
_NOT_OK = lazy_regex(rf"{cues.REFUSAL.pattern}|不足|不存在|无效|错误")
# What went wrong in the past of a thing is no failure of the call that tells of it.
_PAST = lazy_regex(r"histor|events|attempts|timeline|previous|prior|earlier|verlauf|storico|历史|轨迹|履歴")
_ONE_REMARK = 240
_ONE_LABEL = 2
_JUDGES = frozenset("screening inspection assessment assess evaluate moderate decide decision".split())
_VERDICTS = stems("fail rejected declined denied refused")
_NO_ROWS = lazy_regex(
    r"\b(?:0|no) (?:rows?|records?) (?:were )?(?:affected|updated|changed|matched|deleted)|^update 0$"
)
_NOTHING: tuple[object, ...] = (None, False, 0, "", [], {}, "none", "null", "None", "0", "false")


@dataclass(frozen=True)
class Failure:
    cause: str
    partial: bool = False
    """Some items of a batch worked."""


def failure(result: str, *, has_effect: bool, counts_rows: bool = True) -> Failure | None:
    """A lookup that finds a failed payment, or nothing, has worked. So those count only for effects."""
    parsed = document(result)
    if isinstance(parsed, str):
        opening = fold(parsed[:200])
        failed: object = _ERROR_TEXT.match(opening) or _BAD_EXIT.search(fold(parsed[-80:]))
        if has_effect and not failed:
            last_lines = fold(parsed[-400:]).splitlines()[-2:]
            failed = (
                any(map(_LAST_WORDS.match, last_lines))
                or (counts_rows and _NO_ROWS.search(opening))
                or _ERROR_CODE.search(parsed[:200])
            )
            # What a tool with effects says in a line or two is about its own call.
            failed = failed or (
                len(parsed) <= _ONE_REMARK
                and cues.REFUSAL.search(_FINAL.sub(" ", cues.NO_TROUBLE.sub(" ", fold(parsed))))
            )
        return Failure(result) if failed else None
    if isinstance(parsed, dict) and _says_failed(parsed, has_effect):
        return Failure(result)
    if not has_effect:
        return None
    fields = parsed if isinstance(parsed, dict) else {"": parsed}
    for key, value in fields.items():
        if _PAST.search(_plain(key)):
            continue
        if _FAILURE_COUNTS.fullmatch(_plain(key)) and value not in _NOTHING:
            return Failure(spell({key: value}), partial=True)
        items = value if isinstance(value, list) else [value]
        failed_items = [
            item for item in items if isinstance(item, dict) and _says_failed(item, True, inner=True)
        ]
        if failed_items:
            return Failure(spell(failed_items[0]), partial=len(failed_items) < len(items))
    return None


def is_as_asked(result: str, tool: str, arguments: str) -> bool:
    """`rejected` is no failure in the answer of `reject_claim`, or of a call that sets or judges so."""
    parsed = document(result)
    if not isinstance(parsed, dict):
        return False
    labels = (text.partition(":")[0] for text in strings(arguments))
    asked = name_stems(tool).union(*(stems(label) for label in labels if len(label.split()) <= _ONE_LABEL))
    if not _JUDGES.isdisjoint(name_words(tool)):
        asked |= _VERDICTS
    rest = {
        key: value
        for key, value in parsed.items()
        if not (
            _plain(key) in STATUS_FIELDS and isinstance(value, str) and stems(value) and stems(value) <= asked
        )
        and not (_FAILURE_COUNTS.fullmatch(_plain(key)) and name_stems(str(key)) & name_stems(tool))
        and not (key == "sent" and not {"schedule", "draft"}.isdisjoint(name_words(tool)))
        and not _is_of_the_thing(_plain(key), value, name_words(tool), parsed)
    }
    return len(rest) < len(parsed) and not failure(spell(rest), has_effect=True)


def _is_of_the_thing(name: str, value: object, tool: Sequence[str], fields: dict[Any, Any]) -> bool:
    """A new invoice has yet to be sent or paid, and a logged call may have gone badly."""
    verb, own = "".join(tool[:1]), name_stems(" ".join(tool))
    states = [fold(each) for key, each in fields.items() if key in STATUS_FIELDS and isinstance(each, str)]
    is_receipt = any(each in ("confirmed", "sending") or stems(each) & name_stems(verb) for each in states)
    is_receipt = is_receipt and not any(map(_FAILED_WORDS.fullmatch, states))
    if not is_receipt and (verb not in _KEEPS or "send" in tool):
        return False
    if name in _LATER_STAGES:
        return value in (False, 0) and not name_stems(name) & own and (is_receipt or len(fields) > 1)
    state = value.get("status") if isinstance(value, dict) else value
    if not isinstance(state, str):
        return False
    if _NOT_YET_SO.fullmatch(fold(state)):
        return not name_stems(state) & own
    return verb in ("log", "record") and name in _OF_WHAT_IS_LOGGED and "id" in fields and state != "error"


def _plain(key: Any) -> str:
    return "".join(name_words(str(key)))


def _says_failed(fields: dict[Any, Any], has_effect: bool, *, inner: bool = False) -> bool:
    counts = []
    for key, value in fields.items():
        name = _plain(key)
        word = fold(value[:40]) if isinstance(value, str) else ""
        code = int(word or value) if type(value) is int or (word.isascii() and word.isdecimal()) else None
        if name in _OK_FLAGS and value in (False, "false"):
            return True
        if (
            name in _ERROR_FLAGS
            and value not in _NOTHING
            and (has_effect or name != "errors" or len(fields) < 3)
        ):
            return True
        if name in STATUS_FIELDS and (word == "error" or (has_effect and _FAILED_WORDS.fullmatch(word))):
            return True
        if has_effect and name in ("message", "detail", "body", "stderr") and _ERROR_TEXT.match(word):
            return True
        if has_effect and name == "code" and word and _ERROR_CODE.search(value[:40]):
            return True
        if has_effect and name == "code" and code and _NOT_OK.search(fold(str(fields.get("msg"))[:80])):
            return True
        if code and ((name in _CODE_FIELDS and 400 <= code < 600) or name in _EXIT_FIELDS):
            return True
        if has_effect and not inner and value is not None and _CHANGE_COUNTS.fullmatch(name):
            counts.append(value in _NOTHING)
        elif (
            has_effect
            and not inner
            and name in ("booked", "created", "saved", "confirmed", "applied", "published")
        ):
            counts.append(value is False)
        elif name in _OTHER_CHANGES and type(value) is int and value:
            counts.append(False)
    return (bool(counts) and all(counts)) or (has_effect and not inner and _says_no_and_why(fields))


def _says_no_and_why(fields: dict[Any, Any]) -> bool:
    """In any language: the answer opens with a flag that is false, and goes on to give a reason."""
    key, flag = next(iter(fields.items()), ("", None))
    if flag is not False or len(fields) > 4 or _GOOD_IF_FALSE.search(_plain(key)):
        return False
    remarks = [fold(value[:300]) for value in fields.values() if isinstance(value, str)]
    if any(cues.REFUSAL.search(remark) for remark in remarks):
        return True
    is_plain_no = not any(value is True for value in fields.values()) and not any(
        cues.SUCCESS.search(remark) and not cues.DENIAL.search(remark) for remark in remarks
    )
    return is_plain_no and any(len(remark.split()) > 2 and cues.DENIAL.search(remark) for remark in remarks)
