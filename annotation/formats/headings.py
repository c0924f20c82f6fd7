"""Guess what a column holds from its name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

# For each field, the names that surely mean it, and those that do where none of the first is there.
_NAMES = {
    "id": ("id 编号 編號 番号 번호", "questionid itemid qid uid uuid uniqid uniqueid sampleid kennung identifier"),
    "question": (
        "question questiontext questioncontent frage pregunta pergunta domanda soalan pertanyaan вопрос "
        "问题 問題 题目 題目 質問 질문 سؤال السؤال",
        "instruction prompt query stem q questiontemplate template",
    ),
    "options": (
        "options choices optionen opciones opções opzioni choix pilihan варианты 选项 選項 選択肢 선택지 보기 الخيارات",
        "answeroptions answerchoices candidates alternatives antworten antwortmöglichkeiten multichoice answers "
        "choice option multiplechoice choicestext optionstext",
    ),
    "answer": (
        "answer correctanswer antwort richtigeantwort lösung respuesta resposta réponse risposta jawapan jawaban ответ "
        "答案 正确答案 正確答案 正解 解答 答え 정답 الإجابة",
        "key answerkey correct correctoption correctchoice label gold goldanswer target groundtruth solution "
        "answerindex answeridx answerletter answergt answerid anser rightanswer trueanswer correctanswers",
    ),
    "reference": (
        "reference referenceanswer referencetext referenzantwort musterlösung 参考答案 參考答案 模範解答",
        "references referenceanswers acceptableanswers acceptedanswers",
    ),
    "distractors": ("distractors wronganswers incorrectanswers", ""),
    "media": ("audio audiopath audiofile audioid clip wav 音频 音訊 音声 오디오 аудио", ""),
    "group": ("group groupid gruppe grupo groupe группа 分组", ""),
    "language": ("language lang sprache idioma langue язык 语言 語言 言語 언어", ""),
}
_OPTION_WORDS = (
    "option choice opt answer ans candidate antwort opción opção opzione choix réponse respuesta pilihan вариант "
    "选项 選項 選択肢 선택지 보기"
)
_REVEALING = re.compile("answer|correct|solution|explanation|rationale|thinking|rubric|transcript|^cue$|^gold|^target")
_KEY_NAME = re.compile(
    "(?:the|answer|ans|correct|right|gold(?:en)?|gt|ground|truth|true|key|label|target|solution|final|option|choice|opt"
    "|letter|index|idx|text|id|position|pos|number|num|no|str(?:ing)?|content|value){1,4}"
)
_SAYS_KEY = re.compile("ans|correct|right|gold|gt|truth|true|key|label|target|solution")
# As `plain` spells them, without accents.
_SAYS_KEY_ABROAD = re.compile("richtig|losung|correcta|correta|corretta|bonne|betul|benar|правил|答案|正确|正確|正解")
_GUESS = re.compile(
    "model|pred|output|response|reply|guess|human|annotat|vote|judge|incorrect|wrong|distract|baseline|system|llm|lalm"
    "|gpt|gemini|gemma|claude|qwen|llama|llava|mistral|voxtral|deepseek|grok|whisper|salmonn|flamingo|kimi|omni|minicpm"
    "|pengi|desta|^(?:ltu|gama|phi|glm|clap)"
)
_DISTRACTORS = re.compile(
    r"\w*?distractors?(?:list|texts?|answers?|options?)?[\da-h]?(?:answer|text)?"
    r"|(?:wrong|incorrect|false|negative)(?:answer|option|choice)s?[\da-h]?|(?:foil|wrong)s?[\da-h]?"
)
_CLIP = re.compile(
    "(?:audio|video|clip|sound|wav|recording|track|media|youtube|yt)(?:id|name|file|filename|path|filepath)"
    "|audio|video|clip|wav|file(?:name|path)?|fname|vid|音频|音訊|音声|오디오|аудио"
)
_LABELLED = re.compile(
    r"(|.*?[\W_]|.*?[^\x00-\x7f]|option|choice|opt|answer)([a-z])((?:[\W_].*)?)|(\D*?)(\d{1,3})(\D*)"
)


def plain(name: str) -> str:
    """Return a name without case, accents, width, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def named_for(field: str, columns: Sequence[str]) -> list[str]:
    for names in _NAMES[field]:
        words = set(map(plain, names.split()))
        if found := [column for column in columns if plain(column) in words]:
            return found
    return []


def is_option_word(stem: str) -> bool:
    return stem in ("", *map(plain, _OPTION_WORDS.split()), "optiontext", "choicetext")


def mentions_options(name: str) -> bool:
    return bool(re.search("option|choice|candidate", plain(name)))


def may_hold_wrong_answers(name: str) -> bool:
    return mentions_options(name) or bool(re.search("distract|wrong|incorrect|false|foil|negative|^alt", plain(name)))


def holds_distractors(name: str) -> bool:
    return bool(_DISTRACTORS.fullmatch(plain(name.rpartition(".")[2])))


def may_hold_slot_values(name: str) -> bool:
    return bool(re.search("templ|slot|placeholder|(?:values|variables|args|params|fillers)$", plain(name)))


def may_name_a_clip(name: str) -> bool:
    return bool(_CLIP.fullmatch(plain(name)) or _CLIP.fullmatch(plain(name.rpartition(".")[2])))


def may_reveal_key(name: str) -> bool:
    return bool(_REVEALING.search(plain(name)) or named_for("answer", [name]))


def may_be_key(name: str) -> bool:
    """Tell whether a name is that of a key's column, such as `correct_option` or `answerIdx`. `answer_type` is not."""
    word = plain(name)
    is_english = _KEY_NAME.fullmatch(word) and _SAYS_KEY.search(word)
    return bool(is_english or named_for("answer", [name]) or _SAYS_KEY_ABROAD.search(word))


def may_be_a_guess(name: str) -> bool:
    """Tell whether a column may hold what a model or a person chose, or a wrong option."""
    return bool(_GUESS.search(plain(name)))


def words_in(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())


def numbered_runs(columns: Sequence[str]) -> dict[str, list[str]]:
    """Find runs of columns such as A, B, C or clip_1, clip_2. Return each in order, by what its names share."""
    runs: dict[str, dict[int, str]] = defaultdict(dict)
    for column in columns:
        if found := _LABELLED.fullmatch(unicodedata.normalize("NFKC", column).casefold().strip()):
            before, label, after = found.groups()[:3] if found[2] else found.groups()[3:]
            runs[plain(before + after)][int(label) if label.isdecimal() else ord(label) - ord("a")] = column
    unbroken = {}
    for stem, by_number in runs.items():
        first = min(by_number)
        length = next(n for n in range(len(by_number) + 1) if first + n not in by_number)
        if first <= 1 and length > 1:
            unbroken[stem] = [by_number[first + n] for n in range(length)]
    return unbroken
