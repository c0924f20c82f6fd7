"""Edits of a row with a marked error, and whether the error is still there. The mark is in square brackets."""

_MISTRANSLATION = "accuracy/mistranslation"
_EDITS = [
    ("Die [Katze] bellt.", "Die Katze bellt. ", _MISTRANSLATION, True),
    ("Die [Katze] bellt.", "Die  Kat\u200bze\u00a0bellt.", _MISTRANSLATION, True),
    ("Die [Katze] bellt.", "Eine Katze miaut!", _MISTRANSLATION, True),
    ("[Die Katze bellt]", "Die Katze bellt.", _MISTRANSLATION, True),
    ("[Möwe]", "Mo\u0308we", _MISTRANSLATION, True),
    ("Die [Katze] bellt.", "Die Dogge bellt.", _MISTRANSLATION, False),
    ("Die [Katze] bellt.", "Die Katzen bellen.", _MISTRANSLATION, False),
    ("Die Katze und die [Katze]", "Die Katze und die Maus", _MISTRANSLATION, False),
    ("Die Katze und die [Katze]", "Die Maus und die Katze", _MISTRANSLATION, True),
    ("Die [Katze] und die Katze", "Die Katze und die Maus", _MISTRANSLATION, True),
    ("Es ist [die] die Katze", "Es ist die Katze", "fluency/grammar", False),
    ("Es ist die [die] Katze", "Es ist die Katze", "fluency/grammar", False),
    ("Die [laute] Katze", "Die Katze", "accuracy/addition", False),
    ("Ein [Haus tier]", "Ein Haustier", "fluency/spelling", False),
    ("🎵 [C]", "🎵 C#", _MISTRANSLATION, False),
    ("[5] Grad", "-5 Grad", _MISTRANSLATION, False),
    ("[猫]が鳴いている", "猫が吠えている", _MISTRANSLATION, True),
    ("[猫]が鳴いている", "犬が鳴いている", _MISTRANSLATION, False),
    ("Es [bellt]", "Es bellt nicht", "accuracy/omission", False),
    ("Es [bellt]", "Es bellt. ", "accuracy/omission", True),
    ("Es bellt[]", "Es bellt nicht", _MISTRANSLATION, False),
    ("Es bellt[]", "Es bellt ", _MISTRANSLATION, True),
    ("Wir essen [Opa]", "Wir essen, Opa", "fluency/punctuation", False),
    ("Wir essen [Opa]", "Wir essen Opa ", "fluency/punctuation", True),
    ("Es bellt[.]", "Es bellt?", _MISTRANSLATION, False),
    ("Es bellt[.]", "Er bellt.", _MISTRANSLATION, True),
    ("Wir essen [Opa]", "Sie essen Opa", "fluency/punctuation", True),
    ("Wir essen [Opa]", "Sie essen, Opa", "fluency/punctuation", False),
    ("Qué suena[?]", "¿Qué suena?", "fluency/punctuation", False),
    ("Qui parle[?]", "Qui parle ?", "fluency/punctuation", False),
    ("Es kostet [1,000] Euro", "Es kostet genau 1,000 Euro", "locale-convention", True),
    ("Es kostet [1,000] Euro", "Das kostet 1.000 Euro", "locale-convention", False),
    ("Es sind [5 Meilen]", "Es sind 8 Kilometer", "locale-convention", False),
]


def _case(marked, after, category, is_still_there):
    start, end, before = marked.index("["), marked.index("]") - 1, marked.replace("[", "").replace("]", "")
    return {"start": start, "end": end, "text": before[start:end], "category": category}, before, after, is_still_there


MARKED_EDITS = [_case(*edit) for edit in _EDITS]
