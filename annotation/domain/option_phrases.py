"""The phrases by which an option refers to other options, for each language that Earmark can shuffle.

Every language's phrases are looked for in every option, since a file often does not state its language. A pattern that
matches too much only keeps an option in its place, so each errs on that side.
"""

from typing import NamedTuple


class Phrases(NamedTuple):
    neighbours: str
    """Matches options such as "None of the above", which mean all that stands above or below them."""
    places: str
    """Matches options such as "The last two", whose meaning may change when any option moves."""


_MALAY = Phrases(
    r"\b(?:semua|tiada|tidak|bukan|kedua|satu ?pun|jawa[bp]an|pilihan)\w*\b.*\b(?:di ?atas|di ?bawah|tersebut|sebelum)"
    r"|\b(?:semua|tiada|tidak ada|bukan)\w* (?:\w+ )?(?:jawa[bp]an|pilihan)|^semua\w* (?:benar|betul|salah)",
    r"\b(?:jawa[bp]an|pilihan|opsi) (?:yang )?(?:pertama|kedua|ketiga|terakhir|\d)|\bdua yang (?:pertama|terakhir)",
)

BY_LANGUAGE = {
    "ar": Phrases(
        r"ما ?سبق|ما ذكر|ما تقدم|[أا]علاه|[أا]دناه|السابقة|المذكور|ال[إا]جابات|الخيارات",
        r"ال(?:[إا]جابت?|خيار|جواب)(?:ان|ين)|ال(?:[إا]جابة|خيار|جواب) ال(?:[أا]ول|ثاني|ثالث|[أا]خير)",
    ),
    "de": Phrases(
        r"\b(?:der|die|das|alles?|beides?|nichts|vom|von) (?:\w+ )?(?:oben|obige|unten|vorherige|vorige|vorstehende)"
        r"|genannte[ns]?\b|\b(?:nichts|keine?[rs]?|alles?|beides?) (?:davon|von (?:diesen|ihnen|allem|alledem))"
        r"|\b(?:keine?|alle|beide) (?:\w+ ){0,2}(?:antwort|option|möglichkeit|aussage|auswahl)",
        r"\b(?:ersten|letzten|vorherigen) (?:beiden|zwei|drei)\b|\bbeiden (?:ersten|letzten|vorherigen)\b"
        r"|\b(?:erste|zweite|dritte|letzte)n? (?:antwort|option|möglichkeit)|\bantwort(?:en)? \d",
    ),
    "en": Phrases(
        r"\b(?:of|the|all|none|both|neither|everything|nothing) (?:\w+ )?(?:above|below)\W*$"
        r"|\babove (?:options|answers|choices|are|is)\b"
        r"|\b(?:all|none|both|neither|any|either) (?:of )?the (?:above|previous|preceding|first (?:two|three))\b"
        r"|\bthe first (?:two|three) (?:option|answer|choice)s\b|\b(?:above|afore)[- ]?mentioned\b"
        r"|\bof the above\b|\b(?:of|the) (?:previous|preceding|foregoing|following) (?:\w+ )?(?:option|answer|choice)"
        r"|\b(?:all|none|both|neither|any|either) of (?:these|those|them|the (?:other )?(?:options|choices|answers))\b",
        r"\bthe (?:last|previous|preceding) (?:two|three)(?: (?:option|answer|choice)s\b|\W*$)"
        r"|\bas (?:above|below)\W*$",
    ),
    "es": Phrases(
        r"\b(?:las|los|lo) (?:\w+ )?anterior(?:es)?\b|\b(?:las|los|lo) de arriba\b|\b(?:las|los|lo) (?:\w+ )?mencionad"
        r"|\b(?:ningun[oa]|ningún|tod[oa]s|amb[oa]s) (?:\w+ ){0,2}(?:respuesta|opci[oó]n|correct)"
        r"|\b(?:ningun[oa] de|tod[oa]s) (?:[eé]st[oa]s|ell[oa]s)\b",
        r"\b(?:dos|tres) (?:primer[oa]s|últim[oa]s|anteriores)\b|\b(?:primer[oa]s|últim[oa]s) (?:dos|tres)\b"
        r"|\b(?:primera|segunda|tercera|última) (?:respuesta|opci[oó]n)|\b(?:respuestas?|opci[oó]n(?:es)?) \d",
    ),
    "fr": Phrases(
        r"\bci[- ](?:dessus|dessous|avant|haut)\b|\bpr[ée]c[ée]dente?s\b|\bqui précède|\bsusmentionn|\bprécité"
        r"|\b(?:aucune?|tou(?:te)?s) (?:\w+ ){0,3}(?:r[ée]ponse|proposition|option|choix|ceux|celles)"
        r"|\baucune? d(?:e ces|['’]entre|es (?:deux|trois))\b|\b(?:rien de|tout) (?:tout )?(?:cela|ça)\b",
        r"\b(?:deux|trois) (?:premi[eè]re?s|derni[eè]re?s|(?:\w+ )?pr[ée]c[ée]dente?s)\b"
        r"|\b(?:première?|deuxième|seconde|troisième|dernière?) (?:réponse|proposition|option|choix)"
        r"|\b(?:réponse|proposition)s? \d",
    ),
    "id": _MALAY,
    "it": Phrases(
        r"\bprecedenti\b|\b(?:quanto|quell[ie]|di cui|elencat[ie]|indicat[ie]) sopra\b|\bsuddett|\bsopra ?(?:cit|indic)"
        r"|\b(?:nessun[oa]?|tutt[ie]|entramb[ie]) (?:\w+ ){0,2}(?:rispost|opzion|quest[ie]\b|ess[ie]\b)",
        r"\b(?:prim[ie]|ultim[ie]) (?:due|tre)\b|\b(?:due|tre) precedenti\b"
        r"|\b(?:prima|seconda|terza|ultima) (?:risposta|opzione)|\b(?:rispost[ae]|opzion[ei]) \d",
    ),
    "ja": Phrases(
        r"上記|上述|前述|下記|以上の|上の(?:すべて|全て|どれ|いずれ)|これらの|(?:どれ|いずれ)(?:でも|にも|も)|選択肢",
        r"(?:最初|最後|上|前)の[2二3三]つ|番目の(?:選択肢|答え)|選択肢 ?\d",
    ),
    "ko": Phrases(
        r"위(?:의|에|와)? ?(?:모두|모든|것|보기|항목|내용|답|어느|해당|중)|상기|이상 모두"
        r"|보기 ?(?:중|에)|해당 ?(?:사항 )?없|정답 ?없",
        r"(?:처음|앞의|마지막|위의) (?:두|세) |번째 (?:보기|답|선택지)|\d번(?:과|,) ?\d번",
    ),
    "ms": _MALAY,
    "nl": Phrases(
        r"\b(?:boven|onder)staande?\b|genoemde?\b|\bvoorgaande\b|\bhierboven\b|\bgeen van (?:deze|alle|beide)"
        r"|\b(?:geen|alle|beide) (?:\w+ ){0,2}(?:antwoord|opties?\b|mogelijkhe)",
        r"\b(?:eerste|laatste|vorige) (?:twee|drie|antwoord|optie)\b|\b(?:tweede|derde) (?:antwoord|optie)"
        r"|\b(?:antwoord(?:en)?|opties?) \d",
    ),
    "pt": Phrases(
        r"\bd?[oa]s (?:\w+ )?anteriores\b|\b(?:nenhuma?|tod[oa]s|amb[oa]s|tudo|nada)\b.*\b(?:acima|abaixo)\b"
        r"|\b(?:nenhuma?|tod[oa]s|amb[oa]s) (?:\w+ ){0,2}(?:resposta|opç|alternativa|d?es[st][ae]s\b|d?el[ae]s\b)",
        r"\b(?:duas|dois|três) (?:primeir[oa]s|últim[oa]s|anteriores)\b"
        r"|\b(?:primeira|segunda|terceira|última) (?:resposta|opção|alternativa)|\b(?:respostas?|opç(?:ão|ões)) \d",
    ),
    "ru": Phrases(
        r"перечисленн|вышеуказанн|вышеназванн|вышеупомянут|предыдущи|\bуказанн\w+|\bиз (?:этого|этих|них)\b"
        r"|\b(?:все|ни один|оба|нет) (?:\w+ ){0,2}(?:ответ|вариант)|\b(?:вс[её]|ничего|ни од\w+)\b.*\b(?:выше|ниже)\b",
        r"\b(?:первы|последни|предыдущи)[ех] (?:два|две|двух|три|трёх)\b|\b(?:ответ|вариант)ы? \d"
        r"|\b(?:первый|второй|третий|последний) (?:ответ|вариант)",
    ),
    "zh": Phrases(
        r"(?<![\d一二三四五六七八九十个個次人秒种種])以[上下]|上述|上列|前述|上面(?:的|都|所有)|选项|選項"
        r"|(?:所有|全部|[没沒]有|[无無]).{0,4}答案|答案[都均皆]",
        r"[前后後][两兩二三][者项項个個]|第[一二三四\d]个?個?(?:选项|選項|答案|项|項)|(?:选项|選項) ?[\d一二三四]",
    ),
}

OTHER_LABELS = (
    r"[①-⑨].{0,6}[①-⑨]|[甲乙丙丁].{0,3}[甲乙丙丁]|[ㄱㄴㄷㄹ].{0,4}[ㄱㄴㄷㄹ]|(?<![ァ-ー])[アイウエ][と、・か][アイウエ](?![ァ-ー])"
    r"|\b[АБВГ]\b.{1,12}\b[АБВГ]\b|\b[ΑΒΓΔ]\b.{1,12}\b[ΑΒΓΔ]\b|\b[أابجد]\b.{1,8}\bو?[أابجد]\b"
)
"""Matches two options named in another alphabet, such as "А и Б". Screens label options in Latin letters."""

OTHER_SCRIPTS = (
    r"[^\W\d_\u0000-\u036f\u0400-\u04ff\u0600-\u06ff\u1100-\u11ff\u1e00-\u1eff\u3000-\ud7ff\uf900-\uffef]"
    r"\S?[^\W\d_\u0000-\u036f]"
)
"""Matches a word in a script that none of these languages uses, such as Thai."""

ENGLISH_WORDS = (
    r"(?i)\b(?:the|wh(?:at|ich|ose|ere|en|y|o)|how|th(?:is|at|ese|ere|ey)|does|with|from|you|and|question|answer"
    r"|(?:sound|hear|listen|speak|choos|select|identif|describ)(?:s|d|e[drs]?|y|ing)?)\b"
)
"""Matches a word that nearly every English question has, and that other languages do not."""
