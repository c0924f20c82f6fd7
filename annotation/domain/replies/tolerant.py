"""Read which option a reply chooses, or say that it cannot be told. It never looks at the key."""

import re
from collections.abc import Iterable, Sequence

from annotation.domain.item import Content
from annotation.domain.replies.cleaning import own_words, plain
from annotation.domain.replies.doubts import FILLER, Context, Phrase
from annotation.domain.replies.mentions import REACH, Mention, has_letters, mentions_in
from annotation.domain.text import comparable

_EDGES = " .。!\"'“”「」{}"
_BARE_LABEL = re.compile(r"\(?([A-Za-z])[).:]?")
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_ANSWER = (
    r"(?:\b(?:answer|antwort|respuesta(?: correcta)?|jawapan(?:nya)?|(?:correct|best|right|my) (?:option|choice))"
    r"(?: here| to (?:this|the) question)?\"?(?: ?:| (?:is|would be|should be|must be|ist|lautet|es|ialah|adalah))"
    r"|答案(?:应该|應該)?[是为為:]|(?:答え|正解|回答|解答)[は:]、?|(?<!不)[选選][择擇]?"
    r"|\bI(?: would| will|'d|'ll)? (?:choose|pick|select|go with))"
)
_STATED = re.compile(_ANSWER + FILLER, re.IGNORECASE)
_FINAL = re.compile(r"(?:\bfinal |最终|最終的?な?)" + _ANSWER + FILLER, re.IGNORECASE)
_LABEL_ALONE = re.compile(rf"(?:(?:the |final |correct )*{_ANSWER}:?\s*)?{_BARE_LABEL.pattern}[.。]?", re.IGNORECASE)
_CONFIRMED = re.compile(
    r"\W{0,3}(?:is (?:the )?(?:correct|right|best|answer)\b|是正确|が正解|が正しい|を選[びぶ])", re.IGNORECASE
)
_VENTURED = re.compile(r"(?:\b(?:say|guess|think|but)(?: it's| it is| is)?|觉得是|认为是)" + FILLER, re.IGNORECASE)
_CONCLUDED = re.compile(
    r"(?:\b(?:so|therefore|thus|hence|I think|I believe)(?:,? it's|,? it is)?|所以是?|因此是?|よって、?)" + FILLER,
    re.IGNORECASE,
)
_ENDS = re.compile(r"(?: is better|です)?\W*$")
_JOINS = re.compile(
    r"[\s\"'(),/&、]*(?:(?:or|and|nor|oder|und|o|y|atau|dan|或者?|还是|和|か|と|または)"
    r"(?:,? (?:maybe|possibly|perhaps|the|an?))*)?[\s\"'(]*",
    re.IGNORECASE,
)
_LABELS_TEXT = re.compile(r"[ .:)\-\"'(,]{0,4}")
# Not with a colon: "Audio 1: happy" describes a clip, and "A: It rains" answers a "Q:".
_OPENS = re.compile(r"$|[.)\n。]|:\n| [-(]|,? because")
_ENDS_ITS_LINE = re.compile(r"[.)]?\n")
FEWEST_FOR_A_HABIT = 10


def read_choice(reply: str, content: Content, by_letter: bool = False) -> int | None:
    """Return the chosen option's position, if any. With `by_letter`, "D" is a label even if an option is the note D."""
    said, texts = own_words(reply, content), [plain(option.text) for option in content.options]
    position = _whole(said.strip(_EDGES), content, texts, by_letter)
    if position is None:
        position = _decided(said, mentions_in(said, content, texts, by_letter), content)
    return position if position is not None and position < len(texts) else None


def answers_by_letter(replies: Iterable[tuple[str, Content]]) -> bool:
    """Tell whether nine in ten replies are only a label, among items whose options cannot be taken for labels."""
    labels = [
        bool(_LABEL_ALONE.fullmatch(own_words(reply, content)))
        for reply, content in replies
        if not has_letters([option.text for option in content.options])
    ]
    return len(labels) >= FEWEST_FOR_A_HABIT and sum(labels) >= 0.9 * len(labels)


def _whole(said: str, content: Content, texts: Sequence[str], by_letter: bool) -> int | None:
    """Return the position chosen by a reply that is nothing but a label, an option's text or a number."""
    label = _BARE_LABEL.fullmatch(said)
    position = ord(label[1].upper()) - ord("A") if label else None
    if label and (by_letter or said.endswith(")")):
        return position
    bare = [text.strip(_EDGES) for text in texts]
    if said and said in bare:
        return bare.index(said)
    alike = [comparable(text) for text in bare]
    if said and comparable(said) in alike:
        return alike.index(comparable(said))
    if re.fullmatch("[0-9]|10", said):
        if _NUMBERS[int(said)] in alike:
            return alike.index(_NUMBERS[int(said)])
        return int(said) - 1 if int(said) and not any(texts) else None
    return None if has_letters(texts) else position


def _decided(said: str, mentions: Sequence[Mention], content: Content) -> int | None:
    context = Context(said, mentions)
    phrases = [phrase for phrase in _phrases(said, mentions) if not context.denies(phrase)]
    deciding = _deciding(said, phrases, context)
    if all(map(context.unsettles, deciding)):
        return None
    corrections = [p for p in phrases if p[0].start > deciding[-1][0].start and context.corrects_to(p)]
    positions = {mention.position for phrase in (*deciding, *corrections) for mention in phrase}
    if max(positions) >= len(content.options):
        return None
    return min(positions) if len({content.options[each].meaning for each in positions}) == 1 else None


def _deciding(said: str, phrases: Sequence[Phrase], context: Context) -> Sequence[Phrase]:
    """Return the phrases that give the answer, not those that only discuss an option. All must name the same one."""
    if final := [p for p in phrases if _FINAL.search(context.before(p))]:
        return final[-1:]
    if stated := [p for p in phrases if _STATED.search(context.before(p)) or _CONFIRMED.match(context.after(p))]:
        return stated
    if context.gives_up():
        return [p for p in phrases if _VENTURED.search(context.before(p))]
    if not phrases:
        return []
    first, last = phrases[0], phrases[-1]
    if _CONCLUDED.search(context.before(last)) and _ENDS.match(said, last[-1].end):
        return [last]
    if context.is_one_number_of_several(first):
        return []
    if _opens_with(said, first):
        # It explains itself, unless it goes through the options as a list.
        stands_apart = len(first) > 1 or bool(_ENDS_ITS_LINE.match(said, first[0].end))
        labelled = [p for p in phrases[1:] if not p[0].is_text and (len(p) > 1 or not stands_apart)]
        return [first, *labelled, *(p for p in phrases[1:] if said[p[0].start - 1] == "\n")]
    return phrases


def _opens_with(said: str, phrase: Phrase) -> bool:
    first = phrase[0]
    return first.start == 0 and not first.is_text and (len(phrase) > 1 or bool(_OPENS.match(said, first.end)))


def _phrases(said: str, mentions: Sequence[Mention]) -> list[list[Mention]]:
    phrases: list[list[Mention]] = []
    for mention in mentions:
        last = phrases[-1][-1] if phrases else None
        gap = said[last.end : mention.start] if last else ""
        is_near = last is not None and len(gap) < REACH and "\n" not in gap
        if last and is_near and (_JOINS.fullmatch(gap) or (not last.is_text and _is_its_text(said, gap, mention))):
            phrases[-1].append(mention)
        else:
            phrases.append([mention])
    return phrases


def _is_its_text(said: str, gap: str, mention: Mention) -> bool:
    """Tell whether a mention is the text of the label before it. In "B. A dog would be louder", it is not."""
    return mention.is_text and bool(_LABELS_TEXT.fullmatch(gap)) and not re.match(r" [a-z]", said[mention.end :][:2])
