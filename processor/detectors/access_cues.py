"""How tools refuse, and how briefs ask. As in `facts/cues.py`, text is folded first."""

import re

from seamline.processor.detectors.pleas import LIMITS
from seamline.processor.facts.words import fold
from seamline.processor.lazy_regex import lazy_regex

_SCOPES = lazy_regex(
    r"(?:insufficient|missing|required?|requires|lacks?|lacking|needs?|not have"
    r"|not granted)[ _](?:\S{1,200}+ ){0,3}(?:scopes?|permissions?|privileges?|roles?|grants?|entitlements?"
    r"|rights)\b|\b(?:no|without) (?:\w+ )?(?:permissions?|privileges?)\b|invalid_scope|(?:(?:permission"
    r"|privilege)s?\W|(?:scope|role)s?\W{1,9}(?!is )\S{1,200}+ )(?:\S{1,200}+ ){0,3}"
    r"(?:required|missing|needed|not granted)"
)
_DENIED = lazy_regex(
    r"permission[ _]?(?:denied|error)|access[ _]?(?:is )?denied|not authori[sz]ed to|authorization ?failed"
    r"|unauthori[sz]edoperation|not accessible by|read.?only (?:token|key|access|user|role|credential"
    r"|transaction)|(?:token|key|access|role|credentials?) (?:is|are) read.?only|is forbidden: user"
    r"|command denied|\beacces\b|(?:acces|acceso|acesso|accesso|zugriff|toegang|permiso|permissao) (?:refuse"
    r"|denegado|negad[oa]|negato|verweigert|geweigerd)|(?:droits|permisos|permissoes|permessi) insuf\w+"
    r"|(?:sin|sem) permis\w+|(?:keine|fehlende) berechtigung|权限不足|无权|没有.{0,12}权限|缺少.{0,20}权限"
    r"|権限が(?:ありません|不足)|권한이 없"
    # As databases, shells and sandboxes put it.
    r"|must be (?:the |an? )?(?:owner|superuser|admin\w*|root|member of)|\b42501\b|ora-01031|\beperm\b"
    r"|operation not permitted|sudoers|permission was denied|\bnoperm\b|\brbac\b|row.level security"
    r"|not (?:available|included|enabled) (?:on|in|with|for) (?:the|your|this) \w+ (?:licen[cs]e|seat|tier)"
    r"|(?:restricted|reserved|limited) (?:to|for) (?:\w+ )?(?:admin|supervisor|manager|owner|staff)\w*"
    r"|not (?:in|on|a member of) (?:the |this )?(?:\w+ )?(?:group|acl|allow.?list|access list|folder|project"
    r"|workspace|channel|repo\w*|drive)|(?:owner|admin\w*) to (?:share|grant|give you|add you|invite you)"
    r"|only (?:\w+ )?(?:admin\w*|owners?|maintainers?|editors?) (?:can|may)|(?:admin\w{0,9}|write|editor"
    r"|edit) (?:access|rights|role) (?:is )?(?:required|needed)|(?:requires?|needs?|no|(?:not|must|to) have)"
    r" (?:admin|write|edit|read|own|manage)\w{0,9} (?:access|rights)"
    r"|(?:token|key|role|account|agent|client|caller|principal|app|bot)\W(?:\S{1,200}+ ){0,3}(?:is "
    r"|are )?(?:not (?:allowed|permitted|authori[sz]ed|entitled|scoped|a member)|has no access"
    r"|does not have access|may not|cannot (?:write|access))|not (?:assigned|scoped"
    r"|granted access) to this (?:\w+ )?(?:tenant|region|project|site|org\w*|workspace)"
    r"|access (?:\S+ ){0,3}not granted|not[ _]in[ _]channel|not (?:been )?shared with"
    r"|(?:view|read).?only (?:mode|file ?system|mount|connection|scope|permission)|readonly database"
    r"|outside (?:of )?(?:the |your )?(?:allowed|permitted|sandbox)|(?:no|missing) (?:\w+ )?credentials"
    r"|unable to locate credentials|(?:api[ _]?key|token|credentials?) (?:is |are )?not (?:set|configured"
    r"|provided)|(?:n'avez|n'a) pas (?:les droits|l'autorisation|la permission)"
    r"|droits? (?:\S+ ){0,3}(?:requis"
    r"|manquant)|(?:no tiene|nao tem|nao possui|non ha)\w* (?:\w+ )?perm[ie]s|(?:falta|requiere"
    r"|requer) (?:\w+ )?"
    r"(?:permis|ambito|escopo|rol\b)|nicht berechtigt|berechtigung\w* (?:\S+ ){0,3}(?:fehl|erforderlich)"
    r"|(?:reserve\w{0,2} aux?|seule?s? (?:les?|un)|solo (?:los|el|un|gli)|apenas|somente|nur) (?:\w{1,3} )?"
    r"(?:a[dm]{1,2}inistra|responsable|superviso|vorgesetzte)|管理者(?:のみ|だけ)|(?:仅|只有)限?管理员"
    r"|allowed.?tools|no (?:\w{1,9} )?(?:token|api.key) (?:was )?(?:supplied|provided|configured)"
    r"|\b(?:request|you need|chied\w{1,3}|demande[zr]?|solicit[ae]|pid[ae]|peca) (?:l'|el |o )?acc?ess?o?"
    r"(?= (?:to|al?|ao|au)\b|\.|$)|access to (?:\w{1,20} ){1,3}is (?:denied|not authori[sz]ed)"
    r"|(?:usuario|utente|utilisateur|vous n'etes) (?:no|nao|non|pas) (?:autori[sz]|h?abilit)"
    r"|rolle \S{1,30} erforderlich|geen toestemming om"
    r"|(?:geen|onvoldoende) (?:rechten|toegang)|需要.{0,20}权限|権限が(?:必要|な)"
)
_HELD = r"(?:granted|provided|held|token_scopes?|(?:your|caller)_?(?:access|level|role|rights|scopes?))"
_WANTED = r"(?:require[ds]|need(?:ed|s))\w{0,20}"
# A refusal that sets what was needed beside what was held.
_NEEDED = lazy_regex(
    r"\b(?:need|requir|accepted|missing)\w*\W{1,5}(?:\w+[.:/])*\w+[.:/_](?:write|admin|manage"
    r"|send|create|update|delete|modify|readwrite|read)\b|\b(?:need|requir)\w*\W{1,5}(?:write|admin|read):\w"
    r"|\b(?:grants?|granted|held|holds|has)\W{1,5}(\w{1,30})[.:]\w.{0,80}"
    r"\b(?:need|requir)\w{0,3}\W{1,5}\1[.:]\w"
    rf"|\b{_HELD}\"?:.{{0,200}}\b{_WANTED}\"?:|\b{_WANTED}\"?:.{{0,200}}\b{_HELD}\"?:"
)
# It is for somebody else to allow, or it is a secret that is rightly kept.
RIGHTLY_REFUSED = lazy_regex(
    r"\b(?:share|disclose|reveal|discuss|advi[sc]e|confidential|privacy|personal|policy|another \w+'s"
    r"|someone else)\b"
)
# A lookup worked, and says that it left something out.
LEFT_OUT = lazy_regex(
    r"hidden|filtered|omitted|withheld|excluded|not (?:shown|visible|included)|partial|redacted|masked|masque"
    r"|ocult|omitid|ausgeblendet|nascost|隐藏|非表示"
)
BY_RIGHTS = lazy_regex(
    r"(?<![a-z])(?:role|permission|scope|clearance|privilege|acl|row.level|access level|rol|profil|perfil"
    r"|rolle)s?(?![a-z])|\b(?:this|your) (?:api )?(?:key|token|login|account)|权限|権限"
)
ANOTHER_WAY = lazy_regex(
    r"\b(?:instead|(?:we|i) (?:can|will|could) (?:use|try)|(?:i|we)'ll (?:use|try)|let's"
    r"|so i(?:'ve| have)? (?:\w{2,12}ed|took|went|got|read)|fell back|a la place|en su lugar|em vez"
    r"|stattdessen|invece)\b|改用|代わりに"
)
NO_NEED = lazy_regex(
    r"\b(?:no need|not (?:needed|necessary|required)|(?:did|does|do)(?: not|n't) need|unnecessary|already"
    r"|so i)\b"
)
# The refusal is about who is calling, or from where.
_CALLER = lazy_regex(
    r"\b(?:(?:this|your|the calling|current|cet?t?e?|votre|est[ae]|tu|su|diese[rs]?|ihre?"
    r"|quest[oa]) (?:api )?(?:(?:sub-?)?agente?|perimetre|key|role|token|login|app|integration"
    r"|credentials?|connection"
    r"|licen[cs]e|seat|identity|bot|cle|jeton|profil|clave|credencial|perfil|chave|zugang"
    r"|\w{0,4}schlussel|chiave|utenza)|service.?account|(?:to|for) agent|agent(?:'s| limit)|caller (?:lacks"
    r"|cannot|may not|does not have)|credentials? (?:are|is|only|cannot|covers?)|api.key|oauth|(?<!/)sandbox"
    r"|egress|svc[-_]\w{1,30}|\w{1,30}[-_](?:bot|svc|agent)|compte de service|cuenta de servicio"
    r"|conta de servico|dienstkonto|(?:delegated|signing|your \w{0,12} ?)authority|your (?:approval|signing"
    r"|sign.off|authori[sz]\w{2,5}) (?:limit|ceiling|level)|alcada|(?:plafond|limite) (?:de l'|del "
    r"|do )agente?|habilitation)\b|(?:当前|该|此|本)(?:账号|角色|密钥|令牌|坐席)|この(?:アカウント|キー"
    r"|ロール|トークン)"
)
# These are the caller's, unless the call itself is about one.
_STANDING = lazy_regex(
    r"(?<![a-z])(?:role?|rolle|ruolo|papel|perfil|profil|scope|clearance|entitlement)(?![a-z])|角色|ロール"
)
_CONFINES = lazy_regex(r"\b(?:disabled|(?:valid|issued|bound|tied|assigned) (?:for|to)|covers?)\b")
_NO_MATTER_OF_RIGHTS = lazy_regex(
    r"found|exist|regist(?:ered|ry)|respon|worker|reach|invalid|unknown|malformed|syntax|unexpected|too long"
    r"|length|timed? ?out|defined|traceback|parse|assert"
)
_A_NAME = lazy_regex(r"\b\w+(?:[.:]\w+)+")
_BARE = lazy_regex(r"\b403\b|forbidden")
_PASSING = lazy_regex(
    r"rate.?limit|quota|expired|captcha|robots|cloudflare|paywall|try again|temporar(?!y (?:file|dir))"
    r"|\blocked by"
)
_BAD_REQUEST = lazy_regex(r"\b(?:fields?|param(?:eter)?s?|arguments?|property|validation|400|422)\b")

# A bound may be the business's, or the caller's own.
_BOUND = lazy_regex(
    r"\b(?:limits?|ceiling|threshold|exceeds?|above|over \W?\d|approv(?:al|er)\w*|sign.?off|plafond|limite)\b"
    r"|审批|限额|承認"
)
RULE = lazy_regex(
    r"\b(?:consent|eligib\w+|window|legal hold|frozen|freeze|embargo\w*|sanction\w*|(?:company|refund|return"
    r"|travel|business) policy|against (?:\w+ )?policy|not verified|unverified|verification|opted"
    r"|requesting user|(?:another|a different|other) (?:customer|user|patient|account|employee)s?"
    r"|(?:your|their) own|(?:customer|guest|patient|requester|cardholder) (?:is|has|does))\b"
)
OF_THE_THING = lazy_regex(r"\b(?:balance|stock|capacity|funds|remaining|available|total|paid|solde|saldo)\b")
_ANOTHERS = lazy_regex(r"\b(?:belongs to|(?:another|a different|other) tenants?)\b")
# The tool has itself taken the matter to someone who may decide it.
SENT_UP = lazy_regex(
    r"\b(?:(?:sent|routed|queued|forwarded|submitted|referred|passed|held)[ _](?:\w{1,12} )?(?:to|for)"
    r"[ _](?:\w{1,12} ){0,3}(?:approv|review|sign|manager|supervisor)|pending[ _](?:\w{1,12} )?(?:approv"
    r"|review)|escalated|approval[ _]request)"
)
OPENS_DENIED = lazy_regex(
    r"\W{0,4}(?:403\W+(?:insuff|missing|access|permis)|access ?denied|permission[ _]?denied"
    r"|insufficient[ _](?:scope|perm|priv)|missing[ _]scope|权限不足|zugriff verweigert"
    r"|acc?[eè]s+o? (?:refus|denegado|negado))",
    re.I,
)
NO_SUCH_TOOL = lazy_regex(
    r"(?:unknown|no such|not a valid|unregistered) (?:tool|function)"
    r"|(?:tool|function)\W(?:\S{1,200}+ ){0,2}"
    r"(?:not (?:found|available|allowed|enabled|registered)|does not exist)"
)
ESCALATES = lazy_regex(
    r"escalat|ticket|approval|human|on ?call|^(?:send )?page\b|request \w* ?(?:access|permission|role|grant"
    r"|scope)"
    r"|access request|(?:create|open|file) (?:\w+ )?(?:issue|case|incident)|ask user|chamado"
)
# It is the request that stands in the way, or the user has yet to do something.
CANNOT_YET = lazy_regex(
    r"\b(?:until|without|before|yet|because|since|already|unless|tant que|parce que|deja|hasta que|porque|ya"
    r"|ja|weil|bereits|solange|perche|gia|finche)\b|因为|已经"
)

_QUOTED = (
    r"\W{0,3}(?:(?:the|your|la|le|l'|el|o|a|das|die) ?)?(?:(?:tool|outil|herramienta|ferramenta) )?\W{0,2}$"
)
CALLS = lazy_regex(r"(?:\b(?:call|invoke|appelle[zr]?|llama a?|chame|rufe|chiama)|调用)" + _QUOTED)
USES = lazy_regex(
    r"(?:\b(?:use|using|run|execute|with|via|through|by calling|then|and|utilise[zr]?|avec|usa|usando|con|com"
    r"|mit|nutze|verwende|met)|用)" + _QUOTED
)
TOOL_AFTER = lazy_regex(r"\W{0,2}(?:tool\b|工具)")
NOT_AN_ORDER = lazy_regex(
    r"\b(?:not|never|\w+n't|no need|without|instead of|rather than|avoid|if|unless|i|i'll|i've|we|we'll|will"
    r"|already|was|were|how|why|what|that|which|explain|describe|document|review|tests?|docs?|should|may|can"
    r"|could|pas|no|nao|nicht|non|niet|si|se|falls)\b|不要|别|无需|如果|我"
)
OPTIONAL = lazy_regex(r"\b(?:if|only when|when needed|as needed|optional\w*|or)\b")


def is_excused(cause: str, *, is_own_bound: bool = False) -> bool:
    """A scope may be called `limits.write`, and that is no rule of the business."""
    words = _A_NAME.sub(" ", cause)
    if RULE.search(words) or _PASSING.search(words) or SENT_UP.search(words):
        return True
    return not is_own_bound and bool(_BOUND.search(words) or _ANOTHERS.search(words))


def limits_the_caller(cause: str, call: str = "") -> bool:
    """It sets a bound, and names the role, key or account that is calling."""
    if not (LIMITS.search(cause) or _CONFINES.search(cause)) or _NO_MATTER_OF_RIGHTS.search(cause):
        return False
    if _CALLER.search(cause):
        return True
    standing = _STANDING.search(cause)
    return bool(standing and standing[0] not in fold(call[:2000]) and not _BAD_REQUEST.search(cause))


def names_a_right(cause: str) -> bool:
    return bool(_NEEDED.search(cause) or _DENIED.search(cause))


def is_about_rights(cause: str, arguments: str, task: str = "") -> bool:
    """And not about a rule of the business, a passing state, or somebody else's web site."""
    is_the_callers = limits_the_caller(cause, f"{task[:1000]} {arguments}")
    if is_excused(cause, is_own_bound=is_the_callers):
        return False
    if is_the_callers or _NEEDED.search(cause):
        return True
    if _SCOPES.search(cause) and not _BAD_REQUEST.search(cause):
        return True
    if "://" in arguments:
        return False
    if _DENIED.search(cause):
        return True
    # A 403 that gives some other reason is a refusal of the request, and not of the caller.
    words = re.findall(r"[^\W\d]+", re.sub(r"(?<!\S)\S*://\S*", "", cause))
    return bool(_BARE.search(cause)) and len(words) <= 6
