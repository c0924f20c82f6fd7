import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.domain.item import Content, Media, Option, Turn
from annotation.domain.replies.scorers import choice_of, marks_of
from annotation.domain.replies.tolerant import answers_by_letter, read_choice


def asking(*texts, key=0, clips=1, question="What is it?"):
    options = tuple(Option(f"o{n}", text, () if text else (Media(f"{n}.wav"),)) for n, text in enumerate(texts))
    return Content((Turn(question, tuple(Media(f"q{n}.wav") for n in range(clips))),), options, f"o{key}")


ANIMALS = asking("A dog", "A cat", "A dog and a cat", "Rain")
CLIPS = asking("", "", "", "", "")
NOTES = asking("G", "A#", "D", "E")
NUMBERS = asking("One", "Two", "Three", "Twenty-one")
CHINESE, JAPANESE = asking("狗", "猫", "小狗", "雨声"), asking("犬", "猫", "鳥", "雨の音")
ECHO = "system\nYou are a bot.\nuser\nWhat is it? Answer with A, B, C, or DA:A dogB:A catC:xD:Rain\nassistant\n"

READINGS = [
    *(
        (ANIMALS, reply, "B")
        for reply in ("B", "b", "**B**", "(B)", "B.", "[B]", "Ｂ", "B) A cat", "a cat", "Option 2")
    ),
    (ANIMALS, "The answer is B because a dog would bark.", "B"),
    (ANIMALS, "B. A dog would be louder.", "B"),
    (ANIMALS, "It is not a dog, it's the cat.", "B"),
    (ANIMALS, "A is wrong. B is correct.", "B"),
    (ANIMALS, "I hear a dog and a cat.", "C"),
    (ANIMALS, "A heavy rain is falling.", "D"),
    (ANIMALS, "The answer is A.", "A"),
    (ANIMALS, "The answer is A cat.", "B"),
    (ANIMALS, "I would choose the third one", "C"),
    (ANIMALS, '{"answer": "D"}', "D"),
    (ANIMALS, "A or C, at first. $\\boxed{\\text{D}}$", "D"),
    (ANIMALS, "The answer is A. No, wait. Final answer: D", "D"),
    (ANIMALS, "<think>The answer is A</think>C", "C"),
    (ANIMALS, "A. A dog: too low\nB. A cat: fits\nAnswer: B", "B"),
    (ANIMALS, "I'm not sure, but I'd say D.", "D"),
    (ANIMALS, ECHO + "Hmm, let me think. Oh, it's C. So, what do you think?", "C"),
    (ANIMALS, "What is it?\n(A) A dog (B) A cat (C) A dog and a cat (D) Rain\nB", "B"),
    (ANIMALS, "Die Antwort ist B.", "B"),
    *((ANIMALS, reply, None) for reply in ("A or B", "A, B", "The answer is B or C.", "(A) A cat", "E", "2", "...")),
    (ANIMALS, ECHO, None),
    (ANIMALS, ECHO + "I'm sorry, I can't hear it.", None),
    (ANIMALS, "What is it?\nA. A dog\nB. A cat\nC. A dog and a cat\nD. Rain", None),
    (ANIMALS, "A. A dog\nB. A cat", None),
    (ANIMALS, "I cannot tell whether it is rain.", None),
    (ANIMALS, "The answer is A. The answer is B.", None),
    (ANIMALS, "It is not B.", None),
    (ANIMALS, "A bird is singing.", None),
    (ANIMALS, "A train, in the key of C.", None),
    (ANIMALS, "<think>It must be B", None),
    *((CLIPS, reply, "B") for reply in ("Audio 2", "audio2", "The second clip.", "2", "音频2", "第二个", "2番目です")),
    (CLIPS, "the third one", "C"),
    (CLIPS, "Audio two.", "B"),
    (CLIPS, "Audio 1 sounds happy, and Audio 2 sad. So Audio 2.", "B"),
    (CLIPS, "Audio 1 sounds happy, so Audio 2 would be odd.", None),
    (asking("3", "1", "2"), "I would answer 3.", "A"),
    (asking("3", "1", "2"), "Option 2", "B"),
    (CLIPS, "The last one is the loudest.", "E"),
    (CLIPS, "Audio 1 is too low, so the answer is Audio 4.", "D"),
    *((CLIPS, reply, None) for reply in ("Audio 2 or Audio 3", "Audio 6", "Audio 12", "0", "The first thing I hear")),
    (asking("Echo", "Clipping", clips=2), "The second clip has echo.", "A"),
    (asking("The second speaker", "The first speaker"), "the first one", None),
    (asking("Audio 2", "Audio 1"), "Audio 1 is worse.", "B"),
    *((NOTES, reply, "C") for reply in ("D", "The note is D.", "(C)", "C. D", "(C) D", "Option C")),
    (NOTES, "(D)", "D"),
    (NOTES, "It is an A#.", "B"),
    *((NOTES, reply, None) for reply in ("B", "A", "The answer is C.", "D or E")),
    (asking("CM7", "Cm7"), "It is Cm7 here.", "B"),
    (asking("Speaker B", "Speaker A"), "A", None),
    (asking("Yes", "No"), "No, it does not.", "B"),
    (asking("Yes", "No"), "There is no way to say.", None),
    (asking("1", "5", "1.5"), "About 1.5 seconds", "C"),
    (NUMBERS, "the third one", "C"),
    (NUMBERS, "2", "B"),
    (NUMBERS, "I count twenty-one.", "D"),
    (CHINESE, "嗯…听这首歌，我觉得是D。你要是有不同想法，都可以跟我说哦。", "D"),
    (CHINESE, "答案是Ｂ。", "B"),
    (CHINESE, "我听到的是小狗的叫声。", "C"),
    (CHINESE, "不是狗，是猫。", "B"),
    (CHINESE, "可能是A或B。", None),
    (CHINESE, "我无法判断这是不是猫。", None),
    (JAPANESE, "答えはCです。", "C"),
    (JAPANESE, "これは雨の音です。", "D"),
    (JAPANESE, "犬ではなく、猫です。", "B"),
    (JAPANESE, "犬か猫だと思います。", None),
    (ANIMALS, "The sound comes from a cat that doesn't stop.", "B"),
    (ANIMALS, "The answer is B and not D.", "B"),
    (ANIMALS, "No, B.", "B"),
    (ANIMALS, "No doubt it is B.", "B"),
    (ANIMALS, "B. A cat\nThere is no barking. Option D is weather.", "B"),
    (ANIMALS, "In the audio I hear rain", "D"),
    (ANIMALS, "Audio 2", "B"),
    (CLIPS, "Audio 2: it is the only sad voice.", "B"),
    (asking("It does not rain", "It rains"), "I'd say it does not rain.", "A"),
    *(
        (ANIMALS, reply, None)
        for reply in (
            *("I don't think the answer is B.", "I do not hear any rain.", "We can eliminate option A."),
            *("Option A can be ruled out.", "B seems wrong.", "Anything but B.", "Is it a dog?", "B ist falsch."),
            *("The answer is A... wait, no, it's B.", "Answer: A\nCorrection: B", "The answer is B, or possibly C."),
            *("If the answer is A, it would bark. I hear rain.", "I can't process audio. A dog barks, as a rule."),
            *("A: no, B: no, C: yes", "A) Incorrect B) Correct", "A. B. C. D.", "A: The sound is rain.", "b. Rain"),
            *("I would avoid option B.", "Rain would be a poor choice."),
            *('A "bang" is heard.', "In the first clip I hear a bird", "After the dog, a bird is heard."),
        )
    ),
    *(
        (CLIPS, reply, None)
        for reply in (
            *("Audio 1: happy. Audio 2: sad.", "Audio 2 or 3", "Audio 1, 2, and 4", "The second to last one"),
            *("All except the third one", "倒数第二个", "第二或第三个", "最後から2番目"),
        )
    ),
    *((asking("1", "2", "3"), reply, None) for reply in ("3 to 5", "At least 2", "Speaker 1 says it five times")),
    (NUMBERS, "Two hundred", None),
    *((asking("Happy", "Sad"), reply, None) for reply in ("He does not sound happy", "I'm happy to help!")),
    *(
        (CHINESE, reply, None)
        for reply in ("不可能是A", "A不是正确答案", "选项A错误", "答案是A，不对，是B", "没听到狗叫")
    ),
    *((JAPANESE, reply, None) for reply in ("犬の声ではありません", "A以外です", "答えはAだとは思いません")),
]


@pytest.mark.parametrize(("content", "reply", "expected"), READINGS, ids=[ascii(each[1][-40:]) for each in READINGS])
def test_the_tolerant_reader_reads_or_says_that_it_cannot(content, reply, expected):
    assert read_choice(reply, content) == (expected and "ABCDE".index(expected))


def test_a_model_that_answers_by_letter_means_the_label_among_notes_too():
    assert answers_by_letter([("B", ANIMALS)] * 9 + [("A cat", ANIMALS), ("no label", NOTES)])
    assert answers_by_letter([(reply, ANIMALS) for reply in ("**Answer: B**", "The answer is (C).", "答案是A。") * 4])
    assert not answers_by_letter([("B", ANIMALS)] * 9 + [("D", NOTES)] * 9)
    assert not answers_by_letter([("B", ANIMALS)] * 8 + [("A cat", ANIMALS)] * 2)
    assert [read_choice(reply, NOTES, by_letter=True) for reply in ("D", "B", "It is D.")] == [3, 1, 3]


def marks(reply, content):
    found = marks_of(reply, choice_of(reply, content, by_letter=False), content)
    return [mark for rule, mark in found.items() if rule != "label"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("It is a dog.", ["right", "unreadable", "right"]),
        ("A\n", ["unreadable", "right", "right"]),
        ("**A**", ["unreadable", "unreadable", "right"]),
        ("D", ["unreadable", "wrong", "wrong"]),
        ("Rain", ["wrong", "unreadable", "wrong"]),
        (None, ["null"] * 3),
        (" ", ["null"] * 3),
    ],
)
def test_mmau_letter_and_tolerant_each_mark_by_their_own_rule(reply, expected):
    assert marks(reply, ANIMALS) == expected


def test_the_token_rule_passes_nothing_where_options_have_no_text():
    assert marks("anything", CLIPS)[0] == "unreadable"


def test_a_twin_of_the_key_is_right_but_for_the_exact_letter():
    assert marks("B", asking("Dog", "dog", "Cat"))[1:] == ["wrong", "right"]


def test_no_rule_scores_a_withheld_key():
    assert marks("A", Content(ANIMALS.turns, ANIMALS.options)) == []


@given(st.text("AB(). \n1*答案是or", max_size=40) | st.text(), st.lists(st.text(max_size=6), min_size=1, max_size=5))
def test_any_reply_gives_an_option_or_none(reply, texts):
    assert read_choice(reply, asking(*texts)) in (None, *range(len(texts)))


def test_a_reply_that_repeats_itself_for_long_is_still_read():
    assert read_choice("The answer is B. " * 3000, ANIMALS) == 1


@pytest.mark.parametrize("shape", ["{text}", "The answer is {text}.", "({letter}) {text}", "**{letter}. {text}**"])
def test_no_option_of_mmau_is_read_as_another(reference, shape):
    outcomes = Counter()
    for record in json.loads((reference / "mmau/mmau-test-mini.json").read_text()):
        content = asking(*record["choices"], question=record["question"])
        for letter, option in zip("ABCDEFGH", content.options, strict=False):
            read = read_choice(shape.format(letter=letter, text=option.text), content)
            outcomes[None if read is None else content.options[read].meaning == option.meaning] += 1
    assert outcomes[False] == 0
    assert outcomes[None] < 0.005 * outcomes[True]
