"""The words in which work is handed over, put off, and chased. All are for folded text."""

from seamline.processor.lazy_regex import lazy_regex

HANDS_OVER = lazy_regex(
    r"\b(?:transferr(?:ed|ing)|transfer (?:you|this|it|your|the|to)|hand(?:ed|ing|s)?(?= (?:\S+ ){0,5}(?:to"
    r"|over|off)\b)|hand-?(?:off|over)|(?:pass(?:ed|ing|es)?|sen[dt]|sending|rout(?:e|ed|ing)|refer(?:red"
    r"|ring)?|forward(?:ed|ing)?|assign(?:ed|ing)?|dispatch(?:ed|ing)) (?:\S+ ){0,6}to\b|connect\w{0,3} you"
    r"|put\w{0,4} you through|escalat(?:e|ed|ing)|delegat(?:e|ed|ing)|over to\b|(?:loop|bring)\w{0,3} in\b"
    r"|i(?:'ve| have)? (?:now |just |also )?(?:asked|briefed|tasked|told|notified|queued)"
    r"|transfer(?:e|ee|i\w{0,4})\b|transm(?:ets|is|ise|ettons)\b|je (?:vous |te |le |la )?(?:passe|confie"
    r"|mets en relation|redirige)|au tour de|transfiero|(?:l[eoa]|te|he) (?:pas|deriv|comunic|traslad)\w{1,3}"
    r"|(?:pas[oa]|passo|passei|passando|derivo|derivado|segue|envio|enviei) (?:\S+ ){0,4}(?:a|al|ao|alla"
    r"|para|pro|pra|con)\b|encaminh|repass|trasferi|inoltr|(?:la|ti|le|ho) pass(?:o|ato)|ubergeb|ubergabe"
    r"|weiter(?:geleitet|gegeben| an)|(?:leite|gebe|reiche) (?:\S+ ){1,10}weiter|verbinde|ik verbind"
    r"|door naar)|转接|转交|转给|交给|移交|交由|转至|转到|おつなぎ|お繋ぎ|引き継|引継|転送|お回し"
)
COMES_NEXT = lazy_regex(
    r"\b(?:next(?: ?[:,]| (?:up|is|stage|step|agent|phase)\b)|(?:is|runs?|goes) next"
    r"|takes? (?:it |this )?(?:over|from here)|runs? after|picks? (?:it |this )?up|your turn"
    r"|(?:goes|go|moves?|moving) (?:straight )?(?:on )?to\b|ready for|prend le relais|prendra|suivante?\b"
    r"|pret\w{0,2} pour|siguiente|se encarga|list[oa]s? para|proxim[oa]|assume\b|pront[oaie]s? (?:para|per)"
    r"|prossim[oa]|tocca a|subentra|nachste|ubernimmt|bereit fur)"
    r"|下一[步个阶]|接下来|接手|次は|次の|(?:^|\s)@"
)
IN_ORDER = lazy_regex(
    r"->|→|=>|\b(?:stages?|phases?|pipeline|workflow|(?:in (?:this |that )?|the )order|in sequence|always run"
    r"|then|finally|followed by|after that|puis|ensuite|enfin|ordre|etapes?|luego|despues|orden|etapas?"
    r"|fases?|depois|ordem|fluxo|flujo|dann|danach|zuletzt|reihenfolge|ablauf|poi|infine|ordine|fasi)\b"
    r"|然后|最后|依次|顺序|流程|その後|最後に|順に|順番"
)
CONDITION = lazy_regex(
    r"\b(?:if|unless|in case|whether|otherwise|only|should (?:you|it|there|any\w{0,5})|(?:once|when|after"
    r"|as soon as) you|si(?! (?:e|occup\w{1,4})\b)|s'ils?|sinon|seulement|en cas[o]?|solo|so (?:acima|se"
    r"|quando|para|em)|apenas|somente|caso (?:queira|precise|haja|prefira|contrario)|se (?:voce|quiser"
    r"|precisar|preferir|for|houver|[oa]|il|vuole|vuoi|desidera|serve|necessario)|qualora|falls|wenn|sofern"
    r"|sobald|nur|sonst)\b|^\W{0,3}(?:once|when|se|caso|quando|cuando|quand|lorsque|bei)\b"
    r"|如果|的话|若|如需|如有|是否|否则|只有|仅|もし|場合|なら|れば|のみ"
)
POSSIBILITY = lazy_regex(
    r"\b(?:can|could|would|may|might|shall|\w{1,4}'d|happy to|want me|peux|peut|pouv\w{1,4}|pourr\w{1,5}"
    r"|aurai\w{1,3}|pued\w{1,2}|podr\w{1,5}|habria|posso|pode\w{0,4}|teria|puo|potr\w{1,5}|avrei|kann"
    r"|konn\w{1,3}|hatte)\b|可以|本来|できます|ましょうか"
)
LATER = lazy_regex(
    r"\b(?:optional\w{0,2}|as needed|later|tomorrow|(?:to|over)night|nightly|weekly|monthly|scheduled"
    r"|next (?:week|month|run|batch|time)|on \w{3,6}day|nur bei|bei bedarf|spater|morgen|plus tard|demain"
    r"|cette nuit|mas tarde|manana|esta noche|amanha|domani|stanotte|eventu\w{1,8})\b"
    r"|如需|明天|今晚|下周|必要に|明日|今夜|来週"
)
NEEDS_A_YES = lazy_regex(
    r"\b(?:approv(?:e|es|al)|sign.?off|confirm(?:s|ation|e|ez|a)?|consent|await\w{0,3}|waits?|let me know"
    r"|say (?:the word|so|yes)|go-ahead|bestatig\w{1,3}|confermi)\b|请确认|ご確認"
)
CALLED_OFF = lazy_regex(
    r"\b(?:skip\w{0,4}|(?:not|n't|no longer) (?:be )?(?:needed|required|necessary|due)|no need|nothing to"
    r"|unnecessary|on hold|await\w{0,3}|waiting|reject\w{0,3}|cancel\w{0,5}|waived|exempt|dispens\w{1,5}"
    r"|inutile|entfallt|innecesari\w|omitid\w)\b|无需|不需要|跳过|不要|省略"
)
CHASES = lazy_regex(
    r"still (?:waiting|no|nothing|not|ha\w{2,4}'t)|any (?:news|word|update|progress|luck)|\?\?|hello\?"
    r"|(?:heard|had|got|received) nothing|\b(?:nobody|no[ -]one|any(?:one|body) there)\b|nothing (?:has "
    r"|yet|happened|from|came)|(?:n't|not|never) (?:\w{1,9} )?(?:heard|received|arrived|called|came|come)"
    r"|\bno (?:word|news|reply|response|answer|sign)|been (?:\S+ ){1,4}(?:minutes|hours?|days?|weeks?)"
    r"|what happened|toujours (?:rien|pas|aucun)|des nouvelles|personne n|quelqu'un \?|rien recu"
    r"|sigo (?:esperando|sin)|alguna novedad|\bnadie\b|hay alguien|(?:todavia|aun) (?:no|nada)"
    r"|ainda (?:nada|nao)|ninguem|alguma novidade|ate agora|\bcade\b|immer noch|noch (?:immer|nichts|kein)"
    r"|niemand|ancora (?:niente|nulla)|\bnessuno\b|c'e qualcuno|还没|没人|有人吗|怎么还|催|まだ|誰も"
)
