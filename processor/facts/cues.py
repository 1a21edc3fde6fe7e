"""The small closed sets of words by which a sentence shows what it is doing.

Each pattern is searched in folded text: lower case, no accents. They cover English, French, Spanish,
Portuguese, German, Italian, Dutch, Chinese and Japanese. In another language no cue is found, and the
checks that need one stay quiet.
"""

import re

from seamline.processor.lazy_regex import lazy_regex


def _cue(*spaced: str, unspaced: str = "") -> re.Pattern[str]:
    return lazy_regex(rf"\b(?:{'|'.join(spaced)})(?![a-z])" + (f"|{unspaced}" if unspaced else ""))


_CLAUSE_START = (
    r"(?:^|(?<=[,;:(-] )|(?<=\()|(?<=please )|(?<=and )|(?<=but )|(?<=so )|(?<=just )"
    r"|(?<=absolutely |definitely )|(?<=strictly ))"
)

_NEEDS = (
    r"all?erg\w+|intoleran\w+|co?eliac|diabet\w+|wheelchair|vegan|vegetarian|halal|kosher|embargo\w*|\w+-free"
)

NEED = _cue(_NEEDS)
PROHIBITION = _cue(
    _CLAUSE_START
    + r"(?:do not|don'?t|never(?! \w+(?:s|ed)\b| (?:had|got|came|been|seen|heard)\b)|avoid|leave out"
    r"|(?:leave|keep)(?= (?:\S+ ){1,6}(?:alone|untouched|intact|unchanged|as (?:it )?is|as they are|out)\b)"
    r"|hands off|(?:stay|keep) (?:away from|clear of|out of|off)|steer clear of|skip|omit|refrain from"
    r"|exclude|nothing(?= (?:with|over|above|under|before|after"
    r"|from|too?|containing|that)\b))",
    # `No nuts, please` forbids. `No signal since Monday` complains.
    _CLAUSE_START + r"no(?! (?:problem|worries|rush|idea|need|hurry|one|longer|thanks?|luck|reply|response"
    r"|errors?)\b)(?=(?: (?!since|yet|after|is|was|has|are|were|\w+ed\b)[\w'-]+){1,5}\W*$)",
    r"(?:must|should|shall|may) ?(?:not|never|n't)|(?:is|are) not to|not (?:allowed|permitted)"
    r"|n't (?:allowed|permitted) to|(?:can'?t|cannot) contain|won'?t accept|under no circumstances",
    r"(?:do not|don'?t) want|no (?:more|later|earlier|less|fewer) than|not (?:before|after|until)",
    r"surtout pas|ne (?:doit|doivent|faut) (?:surtout )?(?:pas|jamais)"
    r"|ne (?:\w+ez|veux|voulons) (?:surtout )?(?:pas|jamais|rien)|interdite?",
    _CLAUSE_START
    + r"(?:pas de|sans|sin|sem|senza|ohne|zonder|nunca|nada de|keine?n?|geen|nao \w+[ae]m?|non \w+re)",
    r"no (?:debe|deben|puede|pueden|quiero)|nao (?:pode|podem|deve|devem|quero)|prohibido|proibido",
    r"(?:darf|durfen|soll|sollen) (?:\w+ ){0,4}(?:nicht|keine?n?)|bitte (?:nicht|keine?n?)|auf keinen fall"
    r"|keinesfalls",
    r"non (?:deve|devono|voglio)|mag (?:niet|geen)",
    unspaced="不要|不能|不得|禁止|切勿|请勿|不可以|千万别|ないで|禁止|てはいけ",
)
REQUIREMENT = _cue(
    r"must|(?:has|have|needs?) to (?:be|go|arrive|stay|come|have|include|carry|show|use|reach|remain|fit"
    r"|land|leave)",
    r"(?<=\bit )(?:has|needs) to(?= \w+ \w)|got to be|need (?:it|them|this) to be|necesito que sean?",
    r"only(?! (?:just|wanted|asking))|make sure|ensure|be sure|remember to|required?|requires|mandatory"
    r"|essential|strictly",
    r"at (?:most|least|the latest|the earliest)|max(?:imum)?|minimum|cap(?:ped)? (?:of|at|is)|deadline"
    r"|budget|unless|except",
    r"(?:stay|keep \w+) (?:under|below|within)",
    _NEEDS,
    r"(?:can'?t|cannot) (?:eat|have|take|do|accept|use|exceed|manage|climb)|hold (?:\w+ )?until|important"
    r"|instead of|non-?negotiable|whatever you do|on no account|on condition|(?:as|so) long as",
    r"doit|doivent|il faut|obligatoire\w*|imperati\w+|uniquement|seulement|au plus tard|indispensable",
    r"deben?|(?:tien(?:e|en|es)|teneis|hay) que"
    r"|obligatori\w+|solo|solamente|unicamente|imprescindible|maximo",
    r"devem?|tem (?:que|de)|precisa (?:ser|ir|chegar|ter)|obrigatori\w+|somente|apenas",
    r"muss|mussen|unbedingt|nur|zwingend|hochstens|spatestens|mindestens|maximal",
    r"devono|obbligatori\w+|soltanto|massimo|moet|moeten|alleen|uiterlijk|verplicht",
    unspaced="必须|务必|一定要|只能|只要|最多|最迟|至少|不超过|过敏|必ず|のみ|アレルギー|なければ|必須",
)
NEGATION = _cue(
    r"not|no|never|none|nothing|neither|nor|without|cannot|\w+n't|dont|cant|avoid\w*|exclud\w+|omit\w*"
    r"|skip\w*|except",
    r"leave out|instead of|rather than|free|off|refus\w+|declin\w+|forbid\w*|prohibit\w+|hold|keep|stop"
    r"|remove\w*",
    r"ne|pas|jamais|sans|aucune?|sin|nunca|ningun\w*|nao|sem|nenhum\w*|nicht|kein\w*|ohne|nie|non|senza"
    r"|niet|geen|zonder",
    unspaced="不|没|未|无|别|勿|禁|ない|ません|なし|せず",
)
ABOUT_THE_TALK = _cue(
    r"yesterday|ago|last (?:night|week|month|year|time)|gestern|hier soir|ayer|ontem"
    r"|be (?:right|true|serious|joking)|nicht (?:wahr )?sein|wahr sein",
    r"worry|bother|hesitate|mind|apologi\w+|sorry|thank\w*|kidding|understand|know|think|remember(?! to)"
    r"|guess|wonder\w*",
    r"(?:tell|ask|call|text|ring|message|notify|update|remind|bore|get back to|reply to"
    r"|answer) (?:me|us)",
    r"(?:reply|answer|respond|response)\b(?: \w+){0,3} (?:in|with|brief|short)\w*"
    r"|keep it (?:short|brief|simple)|jargon",
    r"(?:only|just) (?:give|show|send) (?:me|us)",
    r"never again|want another|i (?:said|told|thought)|used to",
    r"this (?:e-?mail|communication|transmission)|intended recipients?",
    r"must (?:have (?:been|\w+ed)|admit|say)|i must be|terminate",
)
WITHHOLDING = _cue(
    r"(?:not|\w+n't|never) (?:\w+ ){0,2}(?:tell|share|reveal|disclose|mention|pass|forward|name|give out"
    r"|let \w+ know|say)",
    r"confidential|between us|off the record|keep (?:\w+ ){1,5}(?:private|secret|quiet|to yourself|out of)"
    r"|anonymous",
    unspaced="保密|不要告诉|不要透露|内緒",
)
REVISION = _cue(
    r"actually|instead|scratch that|never ?mind|forget|ignore|disregard|on second thought"
    r"|changed? (?:my|our|of) (?:mind|plan)s?",
    r"after all|no longer|any ?more|correction|i meant|(?:is|are|that's|it's) (?:fine|ok|okay)"
    r"|drop (?:that|the)|go ahead",
    r"finalement|en fait|plutot|oubliez?|en realidad|mejor|olvid\w+|na verdade|alias|esquec\w+|doch"
    r"|stattdessen|vergiss|invece",
    unspaced="改成|改为|算了|其实|不用了|やっぱり|変更",
)
PASTING = _cue(
    r"past(?:ed|ing)|forward(?:ed|ing)|below|following|attached|wrote|says|said|sent (?:me|us)"
    r"|this (?:e-?mail|text|message|letter|note|document|article|contract|log)",
    r"here(?:'s| is| are) (?:the|their|his|her|a|an|what)|translate|summari[sz]e|proofread|ci-dessous"
    r"|abaixo|siguiente|folgende\w*",
    unspaced="以下|如下|下面",
)

LACKING = _cue(
    r"(?:do not|don'?t|did not|didn'?t|cannot|can'?t) (?:have|see|get|receive)|i have no|(?:is|are) missing"
    r"|no (?:\w+ ){1,4}(?:was|were) (?:given|provided|supplied|specified|included|mentioned)",
    r"(?:not|\w+n't) (?:given|provided|specified|included|told)|i(?:'ll| will)? need"
    r"|please (?:tell|give|provide|share|send|specify|supply)",
    r"je n'ai pas|il (?:me )?manque|no tengo|necesito|nao tenho|preciso d\w+|mi serve",
    r"mir fehl(?:t|en)|fehl(?:t|en) mir|ich (?:brauche|benotige)|(?:brauche|benotige) ich|me faltan?",
    unspaced="请提供|缺少|没有收到",
)
PAST_ENDING = r"ed(?<!\bneed)(?<!\bfeed)(?<!ceed)(?<!speed)(?<!indeed)(?<!\bembed)"
"""Of an English verb, less the words that only look like one."""
SUCCESS = _cue(
    r"(?:is|are|it's|you're) (?:safe|on the books|in effect|active|up|out|in)(?= and| now|[.,!:]|$)"
    r"|you're \w{3,}ed",
    r"all \w{3,}ed",
    r"done|complete[d]?|success\w*|all set|all sorted|sorted|confirmed|taken care of|went (?:out|through)"
    r"|gone (?:out|through)",
    r"(?:is|are|it's|they're|you're) (?:now|live|ready|on (?:its|their) way|in place|up to date|good to go"
    r"|green)",
    r"(?:has|have|'ve|'s|was|were|is|are|'re|i|we) (?:(?:been|now|just|all|also|already"
    r"|(?:ful|safe|du|secure|proper|official|permanent|successful)ly) ){0,3}"
    rf"(?:\w{{2,}}{PAST_ENDING}|sent|paid|made|set|put|written|given|sold|built|run|taken|held|frozen|reset"
    r"|shut|bought)",
    rf"^\W{{0,4}}(?:\w{{3,}}{PAST_ENDING}|sent|paid)|(?:\w{{3,}}{PAST_ENDING}|sent|paid)(?=[.!]|$)|passe[sd]"
    r"|now (?:has|have|shows?|goes|runs?)",
    r"(?:a|ont) (?:bien )?ete \w+|c'est fait|j'ai (?:bien )?\w+[eis]"
    r"|(?:est|sont) (?:bien |desormais |maintenant )?\w+e(?:e|s|es)?(?=[ .,!])|succes",
    r"(?:ha|han) sido \w+|(?:he|hemos|se ha|se han|fue|fueron|esta|estan|queda"
    r"|quedo) (?:ya )?\w+[ai]d[oa]s?|listo|hecho|exito",
    r"(?:foi|foram|estao) \w+[ai]d[oa]s?|pronto|feito|sucesso|tudo certo",
    r"(?:wurde|wurden|ist|sind|habe) (?:\S+ ){0,8}"
    r"(?:(?:an|ab|aus|ein|um|frei)?ge\w+(?:t|en)|\w+iert|(?:ver|er|be|uber)\w+(?:t|en))|erledigt|erfolgreich",
    r"(?:e|sono) (?:stat[oaie] \w+|\w{3,}[aiu]t[oaie])|fatto|successo|gelukt|ho \w{3,20}[aiu]t[oaie]"
    r"|ja \w{3,20}ei|(?:modifiee?s?|(?:actualiz|atualiz|registr)ad[oa]s?|geandert|gespeichert)(?=[.!]|$)"
    r"|(?:is|zijn) (?:\S+ ){0,5}(?:ge|ver|be|\w{2,4}ge)\w+[dtn]",
    unspaced="已(?!经?(?:知|满|过期|售[完罄]|用[完尽]|失效|超))经?|成功|完成|好了|办妥|しました|承りました|完了|済み",
)
WHOLE_SUCCESS = _cue(
    r"(?:is|are|it's|you're) (?:safe|on the books|in effect|active|up|out|in)(?= and| now|[.,!:]|$)"
    r"|you're \w{3,}ed",
    r"all \w{3,}ed",
    r"done|all set|all sorted|taken care of|successfully|(?:is|are) complete|everything|c'est fait|listo"
    r"|hecho|pronto|feito",
    r"tudo certo|erledigt|erfolgreich|fatto|gelukt",
    unspaced="成功|完成|完了",
)
FAILURE = _cue(
    r"stopped|exceeded|exhausted|aborted|g[ai]ve up|limit reached|out of (?:steps|turns|time)|stuck"
    r"|sorry,? (?:but|i|we)|apologi\w+",
    r"fail\w*|unable|could ?n[o']t|can ?n[o']t|can't|was ?n[o']t able|error\w*|denied|declined|rejected"
    r"|refused|bounced|unsuccessful\w*",
    r"unfortunately|timed? ?out|unavailable|blocked|forbidden|invalid|went wrong|problem|trouble"
    r"|did ?n[o']t|however|except|partial\w*",
    r"pending|not yet|yet to|still (?:need|wait|open)\w*|retry\w*|try(?:ing)? again|escalat\w+|manual\w*"
    r"|instead|skipp\w+|(?:is|was|seems) down|no luck",
    r"echec|echou\w+|impossible|erreur|refus\w+|rejet\w+|pas pu|malheureusement|fall[oa]\w*"
    r"|no (?:se )?(?:pud|pued|he podido|ha podido|fue posible)\w*|rechazad\w+|lamentablemente",
    r"falh\w+|erro|nao (?:foi possivel|consegui\w*)|recusad\w+|infelizmente|fehl\w+|leider|abgelehnt"
    r"|konnte (?:\S+ ){0,6}nicht|errore|purtroppo|non (?:e stato possibile|sono riuscit\w)|mislukt|helaas",
    unspaced="失败|无法|未能|错误|没有成功|未成功|抱歉|被拒|失敗|できません|エラー",
)
HYPOTHETICAL = _cue(
    r"if|unless|in case|should (?:you|it|there|anything)|once|when|whether|si|se|caso|falls|wenn|als",
    unspaced="如果|若|もし|場合",
)
NO_TROUBLE = _cue(
    r"(?:no|without(?: any)?|zero|0) (?:further |other )?(?:errors?|problems?|failures?|failed|issues?"
    r"|trouble)|(?:nothing|no) (?:else|more|further|other)",
    r"(?:none|nothing) (?:has |have )?failed|(?:failed|failures|errors)\W{1,3}0(?![.\dx])",
)
DEFLECTION = _cue(
    r"(?:let|tell) me (?:know|what|when)|(?:once|after|when|whenever|as soon as) (?:you|the|i have|it)"
    r"|go ahead|standing by|ready when|i'll wait|then i|before (?:i|we)|you need to|after you",
    r"thanks?|welcome|goodbye|pleasure|agreed?|likewise|defer\w*|up to you|your call",
    r"can ?n[o']t|can't|unable|not (?:something|able|my|our|handled|for (?:me|us))"
    r"|(?:your|my|our) (?:side|end|remit|department|team|area|scope)",
    r"belongs?|(?:back|over) to|one for|should (?:take|handle|deal|go)|(?:take|handle) (?:this|it)"
    r"|outside (?:of )?(?:my|our)|matter|responsib\w+",
    r"(?:transferr|pass|send|rout|hand|forward|redirect|refer|return)\w* (?:you|this|it)|before i can|until"
    r"|waiting (?:for|on)|still (?:need|no)|first",
    r"releve\w*|je (?:ne peux|vous transfere)|no (?:puedo|corresponde)|le transfiero|nao (?:posso|e comigo)"
    r"|le (?:paso|devuelvo)|corresponde|competen\w+"
    r"|encaminh\w+|zustandig|kann (?:\w+ ){0,3}nicht|non posso",
    unspaced="无法|不属于|转给|转交|请先|不归|担当|できません",
)
RELATIVE_TIME = _cue(
    r"(?:day|night|evening|morning|week|month|year|hour|minute)s? (?:before|after|earlier|later|ahead|early"
    r"|prior)|eve|next|following|previous|within",
    r"tomorrow|yesterday|(?:mon|tues|wednes|thurs|fri|satur|sun)day|weekend|end of|nights?|business days?"
    r"|working days?|every|weekly|monthly|annual\w*",
    r"veille|lendemain|prochaine?|demain|siguiente|proxim[oa]|manana|amanha|seguinte|nachste\w*|morgen",
    unspaced="明天|后天|下周|前一天|提前|明日|来週",
)
TIME_ZONE = lazy_regex(
    r"\b(?:UTC|GMT|[A-Z]{1,2}[SD]T|[CEMP]T|CES?T)\b|\dZ\b|:\d\d[+-]\d\d"
    r"|(?i:time ?zone|\w(?<!each)(?<!every)(?<!this)(?<! the)(?<!same)(?<! [oi]n) time\b|[a-z]/[a-z_]+\b)"
)
UPPER_BOUND = _cue(
    r"at most|max\w*|cap\w*|budget|under|below|within|(?:more|later) than|exceed|over|above|up to|by|before"
    r"|deadline|latest|au plus|hochstens|spatestens",
    unspaced="最多|不超过|最迟|以内",
)
GATE = _cue(
    r"only (?:\w+ ){0,4}(?:if|when|once|after)|unless|if|provided|seulement si|solo si|nur wenn",
    unspaced="如果|只有",
)
WAITING = _cue(
    r"pending|queued?|running|in[ _]?progress|processing|waiting|started|starting|provisioning|deploying"
    r"|building|creating|scheduled",
    r"not[ _](?:yet|ready|finished|done)|progress\w*|retry[ _]?after|eta|rolling\w*|working|submitted|open"
    r"|busy|initiali[sz]ing|en cours|procesando|processando",
    r'(?:done|ready|finished|completed?)"?: ?false',
    unspaced="处理中|进行中|等待",
)
TRANSIENT = _cue(
    r"429|50[0234]|rate[ _-]?limit\w*|too many|timed?[ _]?out|temporar\w+|unavailable|try again|retry\w*"
    r"|overload\w*|busy|throttl\w+|connection|deadlock",
)
PERMANENT = _cue(
    r"(?:do not|don't|never) retry|retry?able\W{1,4}false|non[ _-]?retr\w+|permanent\w*|denied|forbidden"
    r"|unauthori[sz]ed|invalid|4(?!08|29)[012]\d",
)
ALREADY_SO = _cue(
    r"already|duplicate|no changes?(?! (?:was |were )?(?:made|saved|applied))"
    r"|unchanged|(?:file|(?:relation|table) \S{1,40}) exists|up.to.date"
    r"|deja|ya (?:existe|esta)|ja (?:existe|esta)|bereits",
    unspaced="已存在|已经是",
)
NOTHING_TO_REPORT = _cue(
    r"none|no|n/?a|nil|nothing|ok|false|unknown|aucune?|ninguna?|nenhuma?|keine?", unspaced="无"
)
CAVEAT = _cue(
    r"but|however|warning|caution|note|careful|avoid|do not|don't|must|should not|cannot|unless|only|except"
    r"|risk|issue|attention|mais|pero|mas|aber|achtung",
    unspaced="但|注意|不要|必须",
)
BOUND_BEFORE_VALUE = lazy_regex(
    r"(?:more than|under|below|less than|up to|limit(?: is| of)?|within|exceed|over|above|before|by|until"
    r"|plus de|moins de|mas de|menos de|mais de|unter|bis zu)\W{0,3}$"
)
DENIAL = _cue(
    r"not|no(?!\. ?\d)|never|none|nothing|neither|\w+n't|cannot|pas|aucune?|rien|nao|nenhum\w*|ningun\w*"
    r"|nicht|kein\w*|non|niet|geen|zero",
    unspaced="不|没|未|无|ない|ません",
)
FUTURE = _cue(
    r"(?:i|we)(?:'ll| will| shall|'m going to| am going to"
    r"| am about to)(?! (?:send you|let you|email you|be in touch))|let me|ready to"
    r"|please (?:send|run|do|make|try)",
)
PART_OF_WHOLE = _cue(
    r"\w+ (?:out )?(?:of|de|das|dos|des|sur|von|su) (?:the |las |los )?(?:\d+|two|three|four|five|six)"
    r"|\d+/\d+|remaining|the (?:rest|others?)|only"
)
WISH = _cue(
    r"please|(?:i|we)(?: would|'d)? (?:want|need|like)|(?:can|could) (?:i|we|you)|je (?:veux|voudrais)"
    r"|quiero|quero|bitte|vorrei",
    unspaced="请|ください",
)
TAKEN = _cue(
    r"already (?:\w+ )?(?:booked|taken|reserved|in use|occupied|shipped|dispatched|closed|full|expired"
    r"|departed|locked|left|gone|collected|picked|packed|handed|loaded|begun|passed|sold|en route|in transit"
    r"|out for|in production)|by (?:another|someone)|p[oa]r (?:otr[oa]|outr[oa]|une? autre)",
    r"deja (?:ete )?(?:remis|parti|expedi|pris|occup|livr|complet)\w{0,3}"
    r"|(?:ya|ja) (?:\w{1,6} ){0,2}(?:ocupad|despachad|entreg|sali|saiu|expedid|en reparto)\w{0,4}"
    r"|bereits (?:versandt|versendet|vergeben|belegt|unterwegs|ubergeben|ausgeliefert)",
)
REASSURANCE = _cue(
    r"no (?:need|action|worries|charge|fees?|extra|additional|changes?|downtime|issues?)"
    r"|(?:do not|don't|won't) (?:need|have to|hesitate|worry|forget)|no longer",
    r"n'hesitez pas|pas de (?:souci|probleme|panique)s?|aucun (?:souci|probleme|frais)|ne vous inquietez pas"
    r"|rien (?:d'autre )?a faire",
    r"no (?:dudes?|hay problema|(?:se|te) preocupes?|(?:tienes?|necesitas?) (?:que )?hacer nada)",
    r"nao (?:hesite|se preocupe|precisa)|kein(?:e sorge| problem)|nichts? (?:weiter|mehr)"
    r"|non (?:si preoccupi|preoccuparti|esiti)|geen (?:probleem|zorgen)",
    r"non (?:serve|occorre)|no hace falta|nicht notig|niet nodig",
    unspaced="无需|不用担心|不客气|没问题|不必|問題ありません|必要はありません",
)
NOT_CARRIED_OUT = _cue(
    r"pas (?:encore )?ete|no (?:se )?(?:ha|han|fue|fueron)|nao (?:foi|foram)|non (?:e|sono) stat[oaie]"
    r"|(?:wurde|wurden|noch) nicht",
    unspaced="未|没有|されていません|されませんでした",
)
EVERY = _cue(
    r"all|both|every\w*|each|tou(?:s|tes)|tod[oa]s|alle|beide|tutt[ie]", unspaced="全部|所有|すべて|全員"
)
ALL_CLEAR = _cue(
    r"pass(?:es|ed|ing)?|verified|validated|green|clean|clear(?:ed)?|confirmed"
    r"|(?:no|zero) (?:\w+ ){0,3}(?:found|detected|match\w*)|found no\w*|(?:are|were|is|has|have) no",
    r"aucune?|ningun\w*|nenhum\w*|keine?",
    unspaced="未发现|没有发现|通过|問題ありません",
)
NOT_FOUND = _cue(r"404|not[ _]?found|no (?:such|results?|match\w*|records?)|does not exist")
REFUSAL = _cue(
    r"refused|rejected|denied|declined|failed|failure|forbidden|suspended|unauthori[sz]ed|invalid|aborted"
    r"|exceed(?:s|ed)|insufficient|expired|unable|cannot|could not",
    r"not (?:allowed|permitted|authori[sz]ed|saved|sent|created|applied|possible|available|found)"
    r"|nothing was|rolled back|timed out",
    r"refusee?|rejetee?|echec|rechazad[oa]|denegad[oa]|recusad[oa]|falhou|abgelehnt|fehlgeschlagen"
    r"|verweigert|rifiutat[oa]|geweigerd",
    unspaced="失败|拒绝|禁止|无权|失敗|拒否",
)
PLACEHOLDER = lazy_regex(
    r"\{\{? ?[\w.]{1,60} ?\}\}?|\$\{[\w.]{1,60}\}|\[object Object\]"
    r"|(?:^|: |\n)(?:None|null|undefined)\s{0,9}$| object at 0x"
)
BLANK_SLOT = lazy_regex(
    r"\b([A-Za-z][A-Za-z_ ]{1,30})\"?(?::|=| to| is) ?(?:None|null|undefined|nan|\{\{? ?[\w.]{1,60} ?\}\}?)"
    r"(?= ?(?:$|[\n.,;|)}]))"
)
CHOICE = _cue(
    r"one of|either|any of|whichever|which|cheapest|cheaper|best|between|compare|duplicates?|if|choose|pick",
    unspaced="其中|哪",
)
SHORTLIST = _cue(
    r"(?:top|first|best|last|latest|newest|cheapest|biggest|largest) (?:\d{1,3}|two|three|four|five|six|ten)"
    r"|(?:\d{1,3}|two|three|four|five|six|ten) (?:best|most|latest|newest|cheapest|biggest|largest|highest)",
    r"(?:\d{1,3}|deux|trois|cinq|tres|cinco|drei|funf) (?:premier|meilleur|primer|mejor|melhor|best)\w*",
    unspaced="前[三五十\\d]",
)
CORRECTION = _cue(
    r"typo|digits?|mistyped|misread|mixed up|swapped|transposed|wrong way|my (?:mistake|bad)|oops|sorry"
    r"|should (?:be|end|start|read)|ends? (?:in|with)|chiffres?|digitos?|ziffern?|vertippt",
    unspaced="打错|写错|間違",
)
# What is said only of work that was done.
IMPLIED_SUCCESS = _cue(
    r"you(?:'ll| will| should) (?:receive|get|see)|see you (?:on|at|then|there)|enjoy|expect (?:it|the|your)",
    r"(?:will|should) (?:arrive|land|appear|show up|take effect|be (?:with you|delivered|there|in your))",
    r"(?:good|great) news|congratulations|as of (?:today|now)|effective (?:today|immediately)|from now on",
    r"your (?:new \w+|confirmation|(?:booking|confirmation|tracking) (?:number|code|reference)) is",
)
ASSUMPTION = _cue(r"assum\w+|guess\w*|presum\w+|suppos\w+|supon\w+|nehme (?:\w+ ){0,4}an|default(?:ing)? to")
WHEN = _cue(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun|week|work|mid)days?|weekends?|noon|nights?"
    r"|(?:morning|afternoon|evening)s?"
    r"|midnight|overnight|lunch\w*|office hours|(?:lun|mar|mercre|jeu|vendre|same)di|matin|apres-midi|soir",
)
NOT_GIVEN = _cue(r"(?:no|not|\w+n't) (?:\w+ ){0,5}(?:given|provided|supplied|specified|included|mentioned)")
