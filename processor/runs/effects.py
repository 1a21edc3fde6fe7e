"""Whether a tool call changes anything, or only reads. Telemetry does not say, so names and results must."""

import re

from seamline.processor.documents import document, strings
from seamline.processor.facts import cues
from seamline.processor.facts.words import fold, name_words, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text

_READING = frozenset(
    """get fetch find lookup look search query list read load retrieve check count describe show view browse
    inspect scan calculate calc compute estimate validate verify compare analyze analyse summarize summarise
    classify extract parse convert translate think poll wait sleep status info details recall grep ls cat
    screen test tests price rate logs history availability balance forecast weather metrics tail download
    track chercher rechercher lire consulter verifier buscar consultar obtener leer verificar listar ler obter
    ver mostrar voir obtenir trouver holen finden zeigen haal bekijk lees hamta sok visa
    suchen suche lesen prufen abrufen cerca leggi zoek""".split()
)
_WRITING = frozenset(
    """create add insert update set put write save delete remove cancel send post publish book reserve order
    issue pay submit apply place schedule deploy merge upload assign record change modify edit refund charge
    transfer notify email file register enroll enrol grant revoke approve reject close open move copy rename
    restart stop start install provision rotate reset disable enable block freeze dispatch ship print commit
    push import export sync migrate archive purchase buy sell sign renew invite hold make log run execute
    upgrade downgrade rollout rollback scale patch release promote trigger launch terminate kill drop purge
    wipe destroy resubmit reschedule rebook withdraw deposit redeem activate deactivate suspend lock unlock
    exec bash shell creer envoyer reserver annuler commander payer crear enviar reservar cancelar pagar criar
    programar actualizar eliminar borrar modifier supprimer planifier atualizar excluir boek maak stuur
    annuleer wijzig boka skapa skicka avboka andern loschen
    emitir agendar registrar buchen senden erstellen anlegen stornieren bestellen invia prenota""".split()
)
# `order_status` reads, since `order` is a noun there. These words are never that.
_ONLY_VERBS = frozenset(
    """create add insert update set put write save delete remove cancel send publish submit apply assign
    modify edit notify revoke approve reject rename disable enable mark""".split()
)
# These act where they come first, and say nothing elsewhere: `share_folder`, but `market_share`.
_LEADING_VERBS = frozenset(
    """accept adjust allocate amend append attach authorise authorize bind cede clear decline
    deduct detach disburse discharge dispense enqueue enter escalate evict extend finalise finalize forgive
    isolate lodge override pause prune quarantine raise reassign reboot reimburse reinstate reissue reopen
    repay replace resend resize restore resume settle share subscribe unassign unblock unsubscribe void
    waive withhold acheter ajouter emettre facturer inscrire partager publier rembourser resilier souscrire
    suspendre verser abrir alterar anular aplicar cambiar cerrar cobrar comprar devolver fechar liberar
    modificar publicar reembolsar suspender transferir aggiorna annulla cancella crea elimina modifica paga
    registra""".split()
)
# German puts the verb last, where no noun can be mistaken for it.
_CLOSING_VERBS = frozenset(
    "aendern eintragen loeschen reservieren schliessen setzen speichern sperren".split()
)
# What can be asked for, and changed too. The first word decides: `transfer_balance`, but `deposit_balance`.
_PROPERTIES = frozenset("balance price rate logs state".split())
_OWNERS_OF_PROPERTIES = frozenset(
    """order book issue post refund charge deposit purchase buy sell run open close hold block lock release
    rollout deploy email file ship print sync import export upload install commit share""".split()
)
# To run one of these is to read what it finds.
_STUDIES = frozenset(
    "report analysis simulation benchmark diagnostics diagnostic linter lint profiler".split()
)
_ARRIVING = (["check", "in"], ["check", "out"])
# No order begins with one of these.
_DESCRIBING = frozenset("last latest recent current previous unread is has".split())
# `load_orders` reads, but these say nothing where they are not the first word.
_ALSO_NOUNS = frozenset("load screen view release scale patch drop lock trigger launch".split())
DOING_STEMS = stems(" ".join(_ONLY_VERBS))
"""Verbs that one writer uses where another says `purge` or `file`."""
_TELLS = frozenset(
    "send post notify message email mail sms text call voice phone page alert chat log comment note".split()
)
_RUNNERS = frozenset("sql query shell bash http request db".split())
_QUERY = lazy_regex(r"\s*(?:select|with|show|explain|get|cat|ls|grep)\b", re.I)
_CHANGING_QUERY = lazy_regex(r"\s*(?:update|insert|delete|alter|drop|create)\b", re.I)
_REHEARSAL = lazy_regex(
    r'"(?:dry_?run|validate_?only|check_?only|preview|simulate)": ?true|--dry-run\b', re.I
)
_LONGEST_ARGUMENTS = 20_000
_RECEIPT_WORDS = frozenset(
    """ok success http status state id ref reference confirmation receipt error errors code statut
    estado""".split()
)
_REFERENCE = lazy_regex(r"[A-Za-z]{1,8}[-_]?\d[\w-]{2,30}")
_RECEIPT_LENGTH = 300


def changes_things(tool: str, arguments: str, result: str) -> bool:
    """By the call itself or, where that does not say, by its result."""
    by_call = _acts_by_call(tool, arguments)
    return _is_receipt(result, arguments) if by_call is None else by_call


def named_to_act(tool: str, arguments: str = "") -> bool:
    """Some calls are named neither to act nor to read."""
    return _acts_by_call(tool, arguments) is True


def named_to_read(tool: str, arguments: str = "") -> bool:
    return _acts_by_call(tool, arguments) is False


def _acts_by_call(tool: str, arguments: str) -> bool | None:
    if _REHEARSAL.search(arguments[:_LONGEST_ARGUMENTS]):
        return False
    words = name_words(tool)
    if not _RUNNERS.isdisjoint(words):
        parts = strings(arguments)
        if any(map(_CHANGING_QUERY.match, parts)):
            return True
        if any(map(_QUERY.match, parts)):
            return False
    return _acts_by_name(tool)


@by_text
def _acts_by_name(tool: str) -> bool | None:
    """None where the name does not say."""
    first, *rest = name_words(tool) or [""]
    rest = [word for word in rest if word not in _ALSO_NOUNS]
    words = [first, *rest]
    if first in _ONLY_VERBS or words[-1] in _CLOSING_VERBS or words in _ARRIVING:
        return True
    if words[-1].endswith("ieren") and not _WRITING.isdisjoint((words[-1][:-5], f"{words[-1][:-5]}e")):
        return True  # `exportieren`, `archivieren`
    if first in ("run", "execute") and words[-1] in _STUDIES:
        return False
    if first in _WRITING or first in _LEADING_VERBS:
        if words[-1] in _PROPERTIES and first not in _OWNERS_OF_PROPERTIES:
            return True
        if words[-1] not in _READING and (words[-1] not in _PROPERTIES or len(rest) > 1):
            return True
        return False if first in _WRITING or words[-1] in _READING else None
    if not _READING.isdisjoint(words):
        return False
    if not _WRITING.isdisjoint(words):
        return True
    return False if first in _DESCRIBING and _LEADING_VERBS.isdisjoint(rest) else None


def may_act(tool: str, arguments: str) -> bool:
    """It is taken to read, for its last word. Yet `order_title_search` orders, and `lock_state` may lock."""
    words = name_words(tool)
    is_doubtful = len(words) > 2 or words[1:] == ["state"]
    return is_doubtful and _RUNNERS.isdisjoint(words) and named_to_act(words[0], arguments)


def only_tells(tool: str) -> bool:
    return not _TELLS.isdisjoint(name_words(tool))


def _is_id(key: str) -> bool:
    return name_words(key)[-1:] == ["id"]


def _is_receipt(result: str, arguments: str) -> bool:
    """A tool named by a noun has acted if its answer is an acknowledgement rather than data."""
    parsed = document(result)
    if isinstance(parsed, dict):
        # A lookup repeats the id that it was asked about. Only a new one acknowledges something.
        asked = strings(arguments)
        news = [key for key, value in parsed.items() if value not in asked or not _is_id(str(key))]
        names = [word for key in news for word in name_words(str(key))[-1:]]
        flags = any(isinstance(value, bool) for value in parsed.values())
        # What is made is named first, and it takes more to make a thing than to find one.
        first, given = next(iter(parsed.values()), ""), document(arguments)
        is_made = (
            isinstance(first, str)
            and first not in asked
            and _REFERENCE.fullmatch(first)
            and isinstance(given, dict)
            and len(given) > 2
        )
        return (
            len(parsed) < 2
            or flags
            or bool(is_made)
            or any(name in _RECEIPT_WORDS or name.endswith("ed") for name in names)
        )
    folded = fold(result[:_RECEIPT_LENGTH])
    is_brief = isinstance(parsed, str) and len(result) <= _RECEIPT_LENGTH
    return is_brief and (
        len(result.split()) < 4
        or bool(cues.SUCCESS.search(folded) or cues.FAILURE.search(folded) or cues.REFUSAL.search(folded))
    )
