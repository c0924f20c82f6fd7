from random import Random

import pytest

from annotation.domain.item import Content, Option, Turn
from annotation.domain.option_order import shuffled_ids, ties_of


def ties(texts, language="en"):
    return ties_of(Content((Turn("Which?"),), tuple(Option(str(n), text) for n, text in enumerate(texts))), language)


def orders(texts):
    found = ties(texts)
    return {tuple(shuffled_ids(range(len(texts)), found, Random(seed))) for seed in range(300)}


def fixed(texts):
    seen = orders(texts)
    return [position for position in range(len(texts)) if all(order[position] == position for order in seen)]


@pytest.mark.parametrize(
    "last",
    [
        "None of the above",
        "All of the above.",
        "none of these",
        "All the above sounds",
        "None of the previous",
        "Neither of them",
        "Everything above",
        "Nothing listed above",
        "以上都不是",
        "Keine der oben genannten",
        "Nichts davon",
        "Alle Antworten sind richtig",
        "Aucune des réponses ci-dessus",
        "Toutes ces réponses",
        "Aucune des propositions précédentes",
        "Ninguna de las anteriores",
        "Todo lo anterior",
        "Nenhuma das alternativas",
        "Todas as opções acima",
        "Nessuna delle precedenti",
        "Geen van bovenstaande",
        "Semua jawaban benar",
        "Tiada satu pun di atas",
        "Всё вышеперечисленное",
        "Нет правильного ответа",
        "上記のいずれでもない",
        "どれでもない",
        "위의 모든 것",
        "جميع ما سبق",
    ],
)
def test_an_option_that_points_at_the_others_stays_last(last):
    assert fixed(["dog", "cat", "cow", last]) == [3]


def test_what_is_above_stays_above():
    assert {order[2:] for order in orders(["dog", "cat", "All of the above", "silence"])} == {(2, 3)}


@pytest.mark.parametrize(
    "naming",
    [
        "Both A and B",
        "A & B",
        "a and b",
        "(a) and (b)",
        "Neither A nor B",
        "Options 1 and 2",
        "the first and second options",
        "A和B",
        "A et B",
        "a et b",
        "a) ou b)",
        "À la fois A et B",
        "Sowohl A als auch B",
        "La A y la B",
        "Sekä A että B",
        "A ve B",
        "A와 B",
        "ＡとＢ",
        "A и B",
        "A و B",
    ],
)
def test_an_option_that_names_others_stays_and_so_do_they(naming):
    assert fixed(["dog", "cat", "cow", "hen", naming]) == [0, 1, 4]


def test_options_that_carry_their_letters_are_not_shuffled():
    assert fixed(["(A) dog", "(B) cat", "(C) cow"]) == [0, 1, 2]


@pytest.mark.parametrize(
    "texts",
    [
        ["G", "A#", "D", "E"],
        ["both speakers", "none of the speakers", "first speaker", "second speaker"],
        ["A dog and a cat", "A bird flying above the trees", "Above 100 Hz", "A:min, G:maj"],
        ["C major and A minor", "From E to G", "Il a vu un chat", "Washington D.C."],
    ],
)
def test_ordinary_options_take_every_order(texts):
    assert len(orders(texts)) == 24


@pytest.mark.parametrize("naming", ["Both of the first two", "The first two options"])
def test_the_first_two_stay_the_first_two(naming):
    assert {order[:2] + order[4:] for order in orders(["dog", "cat", "cow", "hen", naming])} == {(0, 1, 4)}


@pytest.mark.parametrize(
    "naming",
    [
        "Seulement A",
        "Nur A",
        "Aのみ",
        "All except A",
        "Not A",
        "Tous sauf A",
        "Alle außer A",
        "Все, кроме A",
        "A以外",
        "除了A",
    ],
)
def test_one_letter_can_name_an_option(naming):
    assert fixed(["dog", "cat", "cow", naming]) == [0, 3]


@pytest.mark.parametrize(
    "naming",
    [
        "The previous two options",
        "Same as above",
        "Les deux premières réponses",
        "Die letzten beiden",
        "前两项",
        "А и Б",
        "①と②",
    ],
)
def test_nothing_moves_where_an_option_names_places_in_another_way(naming):
    assert fixed(["dog", "cat", "cow", naming]) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("language", "texts", "is_unknown"),
    [
        ("fi", ["koira", "kissa"], True),
        ("fi", ["1", "2,5"], False),
        ("fi", ["", ""], False),
        ("pt-BR", ["cão", "gato"], False),
        ("en", ["สุนัข", "ไม่มีข้อใดถูก"], True),
        ("en", ["5 µs", "π radians"], False),
    ],
)
def test_words_in_an_unknown_language_are_not_shuffled(language, texts, is_unknown):
    found = ties(texts, language)
    assert (found.is_unknown_language, found.is_free) == (is_unknown, not is_unknown)


@pytest.mark.parametrize(
    ("question", "texts", "is_shuffled"),
    [
        ("Co to za instrument?", ["Harfa", "Trąbka", "Żadne z powyższych"], False),
        ("Hangi hayvan duyuluyor?", ["Kedi", "Kuş", "Yukarıdakilerin hiçbiri"], False),
        ("Ni mnyama gani?", ["Paka", "Mbwa", "Hakuna kati ya hizo"], False),
        ("Ce instrument are rolul principal?", ["Harpa", "Pianul", "Niciuna de mai sus"], False),
        ("Which animal calls?", ["A cat", "A small bird", "A frog"], True),
        ("Genre?", ["Jazz", "Blues", "Hip-hop"], True),
        ("Tempo?", ["60 BPM", "90 BPM", "120 BPM"], True),
    ],
)
def test_an_item_is_not_shuffled_on_the_guess_that_it_is_english(question, texts, is_shuffled):
    content = Content((Turn(question),), tuple(Option(str(position), text) for position, text in enumerate(texts)))
    found = ties_of(content, "en")
    assert (found.is_free, found.is_unknown_language) == (is_shuffled, not is_shuffled)
