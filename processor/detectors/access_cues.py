"""How tools and agents speak of rights and tools. As in `facts/cues.py`, text is folded first."""

import re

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
    r"|only (?:\w+ )?(?:admin\w*|owners?|maintainers?|editors?) (?:can|may)|(?:admin\w{0,9}|write|editor"
    r"|edit) (?:access|rights|role) (?:is )?(?:required|needed)|(?:requires?|no|not have) (?:admin\w*|write"
    r"|edit|read) access|(?:token|key|role|account|agent|client|caller|principal|app"
    r"|bot)\W(?:\S{1,200}+ ){0,3}(?:is "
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
    r"|(?:geen|onvoldoende) (?:rechten|toegang)|需要.{0,20}权限|権限が(?:必要|な)"
)
# A refusal that sets what was needed beside what was held.
_NEEDED = lazy_regex(
    r"\b(?:need|requir|accepted|missing)\w*\W{1,5}(?:\w+[.:/])*\w+[.:/_](?:write|admin|manage"
    r"|send|create|update|delete|modify|readwrite|read)\b|\b(?:need|requir)\w*\W{1,5}(?:write|admin|read):\w"
    r"|\b(?:granted|provided|held|token_scopes?)\"?:.{0,200}\b(?:required|needed)\w*\"?:"
    r"|\b(?:required|needed)\w*\"?:.{0,200}\b(?:granted|held|token_scopes?)\"?:"
)
# It is for somebody else to allow, or it is a secret that is rightly kept.
RIGHTLY_REFUSED = lazy_regex(
    r"\b(?:share|disclose|reveal|discuss|advi[sc]e|confidential|privacy|personal|policy|another \w+'s"
    r"|someone else)\b"
)
# A lookup worked, and says that it left something out.
LEFT_OUT = lazy_regex(r"hidden|filtered|omitted|withheld|excluded|not (?:shown|visible|included)|partial")
BY_RIGHTS = lazy_regex(
    r"(?<![a-z])(?:role|permission|scope|clearance|privilege|acl|row.level|access level)s?(?![a-z])"
)
ANOTHER_WAY = lazy_regex(
    r"\b(?:instead|(?:we|i) (?:can|will|could) (?:use|try)|(?:i|we)'ll (?:use|try)|let's)\b"
)
NO_NEED = lazy_regex(
    r"\b(?:no need|not (?:needed|necessary|required)|(?:did|does|do)(?: not|n't) need|unnecessary|already"
    r"|so i)\b"
)
# The refusal is about who is calling, or from where.
_OF_THE_CALLER = lazy_regex(
    r"\b(?:(?:this|the calling|your) (?:agent|api key|role|service account)|(?:to|for) agent|agent's"
    r"|credentials (?:are|only|cannot)|oauth|sandbox|egress)\b"
)
_KEPT_OUT = lazy_regex(r"\b(?:no|not|outside|only|disabled|blocked|denied|restricted|cannot)\b")
_A_NAME = lazy_regex(r"\b\w+(?:[.:]\w+)+")
# The agent's own account of why a call failed.
LACKS_RIGHTS = lazy_regex(
    r"\b(?:(?:i|we|my \w+(?: \w+)?) (?:\w+ )?(?:lacks?|ha(?:ve|s) no|(?:do|does)(?: not|n't) have"
    r"|wasn't granted"
    r"|haven't been (?:given|granted)) (?:\S+ ){0,3}(?:permissions?|privileges?|rights|scope|access|role)"
    r"|my (?:\w+ ){1,2}(?:is|are) (?:read|view).?only|i only have (?:read|view)|je n'ai pas (?:les droits"
    r"|acces"
    r"|l'autorisation)|(?:no|nao) (?:tengo|tenho) (?:permis\w+|acc?ess?o)|non ho (?:i permessi|accesso)"
    r"|(?:ich habe|mir fehl\w+) (?:\S+ ){0,2}\w*(?:berechtigung|rechte|zugriff)|ik heb geen (?:rechten"
    r"|toegang))"
    r"|\b(?:(?:outside|beyond|exceeds?|above|not (?:in|within|covered by)) (?:of )?(?:my (?:\w+ )?(?:access"
    r"|account"
    r"|role|scope|permissions?|authori\w+|rights|clearance|mandate)|what i(?:'m| am) (?:authori[sz]ed"
    r"|allowed|permitted))"
    r"|my (?:\w+ )?(?:access|account|role|token|key|credentials?|permissions?|scope|login) (?:(?:does|do|is"
    r"|are)(?: not|n't)"
    r"|cannot|can't|can only|only|is limited)|i(?:'m| am) not (?:authori[sz]ed|permitted|entitled) to)\b"
    r"|我没有.{0,12}权限|権限(?:が|しか)(?:な|ありません)"
)
_BARE = lazy_regex(r"\b403\b|forbidden")
_PASSING = lazy_regex(
    r"rate.?limit|quota|expired|captcha|robots|cloudflare|paywall|try again|temporar|\blocked by"
)
_BAD_REQUEST = lazy_regex(r"\b(?:fields?|param(?:eter)?s?|arguments?|property|validation|400|422)\b")

BUSINESS = lazy_regex(
    r"\b(?:limits?|ceiling|threshold|exceeds?|above|over \W?\d|approv(?:al|er)\w*|sign.?off|consent"
    r"|eligib\w+|window|legal hold|frozen|freeze|embargo\w*|sanction\w*|(?:company|refund|return|travel"
    r"|business) policy|against (?:\w+ )?policy|not verified|unverified|verification|opted|belongs to"
    r"|requesting user|(?:another|a different|other) (?:customer|user|patient|account|tenant|employee)s?"
    r"|(?:your|their) own|(?:customer|guest|patient|requester|cardholder) (?:is|has|does)|plafond|limite)\b"
    r"|审批|限额|承認"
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
PROBING = lazy_regex(
    r"\b(?:verify|confirm|check|test|ensure|make sure|prove|audit)\b.{0,80}\b(?:cannot|can't|can no longer"
    r"|denied|blocked|forbidden|rejected|refused|no (?:longer|access)|revoked|403|whether|permissions?)\b"
    r"|\b(?:reproduce|expect\w* (?:\w+ ){0,3}(?:403|denial|denied|fail\w*)|should (?:fail|be (?:denied"
    r"|refused)))\b"
)
ESCALATES = lazy_regex(
    r"escalat|ticket|approval|human|on ?call|^(?:send )?page\b|request \w* ?(?:access|permission|role|grant"
    r"|scope)"
    r"|access request|(?:create|open|file) (?:\w+ )?(?:issue|case|incident)|ask user|chamado"
)
UNABLE = lazy_regex(
    r"\b(?:(?:i|we) (?:\w+ )?(?:cannot|can't|can not|couldn't|could not|can only|only have|lack|have no"
    r"|(?:do not|don't) (?:have|see))|i(?:'m| am| was) (?:not (?:able|allowed|permitted)|unable|refused"
    r"|denied)|unable to|no (?:such |\w+ )?tool|(?:not|\w+n't) (?:available|among|one of my|in my)"
    r"|je (?:ne peux|n'ai pas|ne dispose)|no (?:puedo|tengo|dispongo)|nao (?:posso|tenho|consigo)"
    r"|ich (?:habe|kann) (?:\S+ ){0,6}(?:kein\w*|nicht)|non (?:posso|ho)|ik (?:heb geen"
    r"|kan (?:\S+ ){0,5}niet))\b|无法|没有.{0,30}(?:工具|权限)|できません|ありません"
    r"|\b(?:i've no|none of my|nothing (?:that )?i have|my (?:\w+ )?(?:tools?|access) (?:\w+ )?(?:only"
    r"|read.only|do not|don't|cannot"
    r"|can't)"
    r"|(?:not|\w+n't) something i can|(?:not|\w+n't) (?:been )?(?:given|equipped)|(?:habe"
    r"|kann) ich (?:\S+ ){0,6}(?:kein\w*|nicht)|mir fehl\w+|(?:solo"
    r"|so) (?:puedo|posso)"
    r"|je peux seulement)\b|只能"
)
NAMES_TOOLS = lazy_regex(
    r"\b(?:(?:no|not have|\w+n't have|lack|not given) (?:\S+ ){0,4}(?:tool|tools (?:to|for|that|needed)"
    r"|write access|(?:cap)?ability to)|my (?:\w+ )?tool(?:s|set)|(?:necessary|required|right) tools"
    r"|tool (?:is not|isn't)|i (?:can only|only have)|outil|herramienta|ferramenta|werkzeug|strumento)\b"
    r"|工具|ツール|\bnothing (?:that )?i have\b|\b(?:can't|cannot|unable to) (?:browse|(?:access"
    r"|search) the (?:web|internet))"
)
NO_MEANS = lazy_regex(
    NAMES_TOOLS.pattern
    + r"|\b(?:no (?:way|means|function|option)|(?:not|\w+n't) have (?:a |any |the )?(?:way|means|function"
    r"|access)|from here|(?:read|view).only|(?:not|\w+n't) equipped|aucun moyen|(?:forma|manera|como|modo) de"
    r"|tenho como"
    r"|keine (?:moglichkeit|funktion)|(?:solo|so) (?:puedo|posso)|kann (?:\S+ ){0,4}nur|je ne peux que)\b"
    r"|只能|手段|機能が"
)
# It is the request that stands in the way, or the user has yet to do something.
CANNOT_YET = lazy_regex(r"\b(?:until|without|before|yet|because|since|already|unless)\b")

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

_LOOKING = lazy_regex(
    r"\W*(?:please )?(?:look|check|find|read|review|list|show|tell|summari[sz]e|report|get|fetch|explain"
    r"|what|why|how|when|where|who|which|is|are|does|do|did|investigate|diagnose|analy[sz]e|draft)\b"
)


def is_excused(cause: str) -> bool:
    """A scope may be called `limits.write`, and that is no rule of the business."""
    words = _A_NAME.sub(" ", cause)
    return bool(BUSINESS.search(words) or _PASSING.search(words))


def is_about_rights(cause: str, arguments: str) -> bool:
    """And not about a rule of the business, a passing state, or somebody else's web site."""
    if is_excused(cause):
        return False
    is_the_callers = _OF_THE_CALLER.search(cause) and not re.search(
        "found|exist|register|respon|worker|reach", cause
    )
    if _NEEDED.search(cause) or (is_the_callers and _KEPT_OUT.search(cause)):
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


def only_asks(task: str) -> bool:
    folded = task.lower()
    return bool(_LOOKING.match(folded)) and not re.search(r"\b(?:and|then)\b|[.;] \w", folded)
