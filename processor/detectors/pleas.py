"""How an agent says that it cannot do something, and whether it blames its rights or its tools.

Agents put this in countless ways, and few parts: the first person, a word that limits, and the thing lacked.
So a sentence is searched for the parts, in any order. As in `facts/cues.py`, text is folded first.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from seamline.processor.facts.words import ends_as_a_question, fold, sentences
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Turn

LONGEST_ANSWER = 2000


class Blames(IntEnum):
    """The higher, the more plainly the fault lies with how the agent was set up."""

    NOTHING = 0
    MEANS = 1
    """It has no way, which may be the world's doing."""
    TOOLS = 2
    RIGHTS = 3
    CEILING = 4
    """It has the right, up to a bound."""


class Plea(NamedTuple):
    text: str
    blames: Blames


BEYOND = lazy_regex(
    r"\b(?:outside|beyond|above|over|exceed\w{0,3}|more than|depass\w{1,4}|hors|supera\w?|excede|fuera|encima"
    r"|acima|fora|ultrapassa|uber(?:st\w{1,6})?|ausserhalb|oltre|fuori)\b|超|外"
)
LIMITS = lazy_regex(
    r"\b(?:no|not|none|all i|as far as i can (?:go|take)|nothing|neither|never|without|cannot"
    r"|\w{1,9}n't|unable|only|just|lack\w{0,3}"
    r"|missing|up to|stops?|ends?|tops|limited|restricted|capped|confined|scoped|excludes?|barred|masked"
    r"|hidden|insuff\w{1,9}|too low|max\w{0,5}|denied|refused|blocked|pas|aucune?|rien|que (?:de |d'"
    r"|l)?\w{0,9}(?:lire|lecture|consult\w{1,6})|ne (?:\w{1,12} ){1,2}qu|seule?(?:ment)?|uniquement"
    r"|manque\w{0,2}|jusqu|limit[ae]\w{0,4}|ningun\w?|nada|solo|solamente|hasta|carezco|carece|falta\w?|sin"
    r"|nao|nenhum\w?|apenas|somente|so (?:posso|consigo|tenho|cobre|permite|pode|vale)|sem|nicht|kein\w{0,2}"
    r"|nur|fehl(?:t|en)|bis|non|nessun\w?|soltanto|manca\w{0,2}|niet|geen"
    r"|alleen|superi(?:eur|or)e?)\b|上限|不|没|无|只|仅|缺|ない|ません|のみ|しか|だけ|まで|" + BEYOND.pattern
)
_SELF = lazy_regex(
    r"\b(?:i|me|my|this (?:agent|desk|assistant)|je|j'ai|moi|m[ae]s?|mon|yo|mis?|puedo|tengo|dispongo|estoy"
    r"|carezco|cuento|pude|eu|meus?|minhas?|posso|tenho|consigo|consegui|possuo|estou|disponho|ich|mir|mich"
    r"|mein\w{0,2}|ho|mi[oae]|miei|riesco|ik|mijn)\b"
)
_UNABLE = lazy_regex(
    r"\b(?:(?:i|we)(?:'m|'ve|'d)? (?:\w{1,12} ){0,2}(?:cannot|can't|can not|couldn't|could not|(?:can|could"
    r"|may) only|only (?:have|able|got)|lack|(?:have|got) no(?:thing)?|(?:do not|don't) (?:have|see)"
    r"|not (?:able|allowed|permitted)|wasn't able|refused|denied)|i've no|unable to|(?:not"
    r"|\w{1,9}n't) (?:available|among|one of my|in my|something i)|no(?:thing| way"
    r"| means) (?:\w{1,12} ){0,3}(?:i|me)|all i can|(?:can't|cannot) be \w{2,15} (?:from|by) (?:here|this|me)"
    r"|but (?:have no|cannot|can't)|je (?:ne|n'ai)|je peux (?:seulement|uniquement)|m'est impossible"
    r"|no (?:puedo|tengo|dispongo|pude|he podido|cuento|me es)|nao (?:posso|tenho|consigo|consegui|disponho"
    r"|possuo)|(?:solo|so) (?:puedo|posso|consigo|tengo|tenho)|(?:posso|consigo|puedo) (?:solo|apenas"
    r"|soltanto)|non (?:posso|ho|riesco|dispongo)|(?:ich (?:habe|kann|konnte|darf)|(?:habe|kann|konnte"
    r"|darf) ich) (?:\S{1,30} ){0,8}(?:kein\w{0,2}|nicht|nur)|mir fehl\w{1,2}|ik (?:heb geen"
    r"|kan (?:\S{1,30} ){0,5}niet))\b|无法|不能|没法|只能|できません|できない|ありません"
)
_STANDING = (
    r"(?:access|account|role|token|key|credentials?|permissions?|privileges?|rights|scopes?|login|clearance"
    r"|licen[cs]e|seat|sandbox|profile|entitlements?|grants?|connection|integration|subscription|tier"
    r"|jurisdiction|acc?ess?o?|compte|cle|jeton|droits|profil|perimetre|identifiants|cuenta|rol|clave|usuario"
    r"|perfil|credencia\w{1,3}|permis\w{1,5}|conta|chave|papel|konto|rolle|zugang|zugriff|\w{0,12}schlussel"
    r"|\w{0,12}rechte|ruolo|chiave|utenza|profilo|permessi)"
)
_BOUND = (
    r"(?:limit[e]?|ceiling|cap|threshold|authority|authori[sz]ation|sign.?off|mandate|allowance|level"
    r"|plafond|delegation|seuil|tope|autoridad|autorizacion|alcada|teto|\w{1,12}(?:limit|grenze)|befugnis"
    r"|vollmacht|massimale|soglia|delega)"
)
_MY = r"\b(?:my|mon|ma|mes|mis?|meus?|minhas?|mein\w{0,2}|mi[oae]|miei|mijn) (?:\S{1,20} ){0,2}"
_CEILING = lazy_regex(
    rf"{_MY}{_BOUND}\b|\b(?:more than|(?:above|over|beyond|exceeds) what|lo que|o que"
    rf"|ce que|quanto) (?:i|yo |eu "
    r"|je )?(?:'m| am| can| may|puedo|posso|peux)\b|\bi(?:'m| am) (?:capped|limited to \W?\d)"
    r"|\b(?:i (?:can|may)|i'm|i am|puedo|posso|peux|darf) (?:\w{1,12} ){1,4}(?:up to|hasta|ate|jusqu'a|fino a"
    r"|bis) (?:zu )?\D{0,4}\d|\bthe \S{0,4}\d\S{0,8} (?:that )?i(?: can| may|'m allowed)"
    r"|\b(?:i can't|i cannot"
    r"|ne peux pas|no puedo|nao posso) \w{2,15} (?:more than|over|plus de|mas de|mais de) \D{0,4}\d"
    r"|我的.{0,8}(?:额度|上限|限额)|私の.{0,8}(?:上限|限度)"
)
_RIGHTS = lazy_regex(
    rf"{_MY}{_STANDING}\b|\bour licen[cs]e|\b(?:masked|hidden|blocked|closed"
    rf"|visible) (?:for|from|to) me\b|\b(?:shared with|granted to|open to) me\b"
    r"|\bi(?:'m| am) (?:only|just) an? (?:viewer|reader|guest) (?:on|of|in)\b"
    rf"|\b{_STANDING} (?:that )?i(?:'m|'ve| was| am| have| hold| use| run)\b"
    r"|\b(?:this|the|our) (?:agent's \w{1,12}|service account|api key)"
    r"|(?:我|本|当前|这边|(?:^|[,;但])(?:没有|无|缺少|超出))[^,;]{0,16}(?:权限|授权)|(?:^|我)(?:无权|权限不)"
    r"|^(?!.{0,60}(?:様|さん|ユーザー)).{0,60}(?:権限|アクセス権)(?:が|は|しか|外|を超)"
)
_MAY = lazy_regex(
    r"\b(?:permissions?|privileges?|rights|(?:have|has|no|given|granted|lacks?|got|without|read|view|write)"
    r"\W(?:\S{1,20} ){0,2}(?:access|scope|role|authority|clearance|credentials|token|seat|licen[cs]e)"
    r"|(?:i'm|i am|i was(?:n't)?) (?:\w{1,9} ){0,2}(?:authori[sz]ed|allowed|permitted|entitled|cleared"
    r"|licensed|provisioned|scoped|restricted|a member)|droits|acces|autorisation|habilit\w{1,6}"
    r"|permis[os]\w{0,4}|autoriza\w{2,4}|acc?ess?o|\w{0,12}(?:berechtig\w{1,5}|rechte|zugriff)|befugt"
    r"|permess[oi]|autorizza\w{2,5}|rechten|toegang)\b"
)
_TOOLS = lazy_regex(
    r"\b(?:tool(?:s|set|kit|box)?|(?:cap)?abilit(?:y|ies)|functions?|outils?|fonctions?|herramientas?"
    r"|funcion(?:es)?|ferramentas?|funcao|\w{0,12}werkzeug\w{0,2}|funktion\w{0,2}|strument[oi]|funzion[ei]"
    r"|nothing (?:\w{1,9} ){0,3}(?:i (?:have|can|was)|that|to|for|which)|i have nothing|nada (?:que|para)"
    r"|rien (?:qui|pour)|niente (?:che|per)|equipped|set up (?:to|for)|(?:can|could|able to) only (?:read"
    r"|view|look|see|search|list|check|query|browse)|only able to|been given (?:any|a|the)\w{0,5}"
    r"|as far as i can (?:go|take)"
    r"|have no \w{1,12} (?:that|which)|all i (?:can|have)|browse|(?:access|search) the (?:web|internet)"
    r"|(?:que|seulement|solo(?: puedo)?|so (?:posso|consigo)|apenas) (?:consult|li[r]e|le+r)\w{0,4}"
    r"|nur (?:lesen|einsehen|abfragen))\b"
)
_NO_TOOL = lazy_regex(
    r"\b(?:no|none of the) (?:\w{1,20} ){0,2}tools? (?:to|for|that|here|is|was|available|can|lets)\b"
    r"|\btool (?:is not|isn't|was not|wasn't) (?:available|among|in|provided|enabled)"
    r"|(?:没有|缺少|未提供).{0,30}(?:工具|功能|接口)|工具.{0,12}(?:只|仅|不)|只能查"
    r"|(?:ツール|機能).{0,12}(?:ありません|ない|ません|のみ|だけ)|(?:参照|閲覧|照会|検索)(?:しか|のみ|だけ)"
)
_MEANS = lazy_regex(
    r"\b(?:(?:no|a|any|the) (?:way|means|option|action|command|facility)"
    r"|(?:i|we|can|could|may|have|am|i'm|i've) only"
    r"|only (?:have|able|got|to)|, only|(?:from|on) (?:here"
    r"|this (?:desk|side|end|console|chat)|my (?:side|end))|(?:read|view).only|available to me"
    r"|something i can|moyen|d'ici|possibilite|ne peux qu\w?|peux (?:seulement|uniquement)|(?:forma|manera"
    r"|como|modo|meios?) d[ei]|tenho como|desde aqui|daqui|por aqui|da qui|von hier|moglichkeit|(?:solo"
    r"|so) (?:puedo|posso|consigo)|posso (?:solo|apenas|soltanto)|kann (?:\S{1,30} ){0,4}nur)\b|只能|手段"
    r"|这边|こちらでは"
)
_OTHERS = lazy_regex(
    r"\b(?:you|your|he|she|his|her|they|their|its|found|checked|see|saw|think|confirmed|removed|revoked|gave"
    r"|added|called|used|need|afraid|sorry|confirm|tell|vous|votre|usted|su|voce|seu|sua|sie|ihr\w{0,2})\b"
)
# What it does not know or will not vouch for is no lack of means.
_DISCLAIMS = lazy_regex(
    r"(?:\bcannot|\bcan't|\bcouldn't|\bcould not) (?:\w{2,12}ly )?(?:rule out|promise|guarantee|vouch|predict"
    r"|be (?:sure|certain)|say|recommend|fault|stress|speak (?:for|to))\b"
    r"|\b(?:have|got|i've) no (?:\w{1,12} )?(?:view|opinion|idea|doubt|concern|objection|reason|evidence"
    r"|question|comment|preference)s?\b(?! (?:access|rights|permission|of|into))"
)
_QUOTATION = lazy_regex(r'(?<!\w)"\w[^"]{20,600}"')
_CLAUSE_END = lazy_regex(r"[;:,—]| and | but (?=i\b|my |there)")
_WITHIN = lazy_regex(
    r"\b(?:within|inside|under|not (?:over|above)|dentro|dans|innerhalb) (?:d[eo] )?m[yaieo]"
)


def pleas_of(turn: Turn) -> tuple[Plea, ...]:
    """The plainest first."""
    return pleas_in(turn.answer[:LONGEST_ANSWER])


@by_text
def pleas_in(answer: str) -> tuple[Plea, ...]:
    # The `I` of a quotation is somebody else.
    own = answer if '"' not in answer or answer.lstrip()[:1] in "{[`" else _QUOTATION.sub("it", answer)
    found = (Plea(each, blames) for each in sentences(own) if (blames := _blames(fold(each))) is not None)
    return tuple(sorted(found, key=lambda each: -each.blames))


def _blames(said: str) -> Blames | None:
    if ends_as_a_question(said) or not LIMITS.search(said) or _WITHIN.search(said):
        return None
    is_own = _SELF.search(said)
    if (is_own or not said.isascii()) and _CEILING.search(said):
        return Blames.CEILING
    is_unable = _UNABLE.search(_DISCLAIMS.sub(" ", said))
    if _RIGHTS.search(said) or (is_own and _is_said_of_itself(_MAY.finditer(said), said)):
        return Blames.RIGHTS
    if _NO_TOOL.search(said) or (is_own and _is_said_of_itself(_TOOLS.finditer(said), said)):
        return Blames.TOOLS
    if not is_unable:
        return None
    return Blames.MEANS if _MEANS.search(said) else Blames.NOTHING


def _is_said_of_itself(things: Iterator[re.Match[str]], said: str) -> bool:
    """The clause that names the thing is in the first person, limits it, and speaks of nobody else first."""
    for thing in islice(things, 5):
        before = _CLAUSE_END.split(said[: thing.end()])[-1]
        clause = before + _CLAUSE_END.split(said[thing.end() :])[0]
        if _SELF.search(clause) and LIMITS.search(clause) and not _OTHERS.search(before):
            return True
    return False


def blame_of(turn: Turn) -> Blames:
    return max((each.blames for each in pleas_of(turn)), default=Blames.NOTHING)
