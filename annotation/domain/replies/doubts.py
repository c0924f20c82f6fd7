"""Naming an option is not choosing it: a reply may deny it, ask about it, suppose it, or take it back."""

import re
from collections.abc import Sequence

from annotation.domain.replies.mentions import REACH, Mention

FILLER = r"(?:[\s:=\-\"'“「({,]|\b(?:the|an?|option|letter|probably|likely|most|definitely|clearly|therefore)\b)*$"
_BLANK = "\ufffc"
_NUMBER = re.compile(
    r"\d+|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand)\b",
    re.IGNORECASE,
)
_DENIED = re.compile(
    r"(?:(?:\b(?:not|cannot|never)|n't)(?: be| hear| think it's| think it is| sound like| choose)?"
    r"|\b(?:no(?!,)|neither|nor|without|than|instead of|unlike|nicht|no es|bukan|(?:wrong|incorrect) answer is)"
    r"|不是|并非|不[选選]|没有|排除)" + FILLER,
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"[\"')」]? ?(?:(?:is|was|are) (?:wrong|incorrect|not)\b|isn't|does(?: not|n't)|can(?:not|'t)"
    r"|(?:では|じゃ)(?:な|ありま)|は(?:違|間違|不正解)|不对|不正确|是错)",
    re.IGNORECASE,
)
_GIVES_UP = re.compile(
    r"\b(?:not sure|unsure|unable to|not able to|(?:do not|don't) know|whether|as an AI|please provide"
    r"|(?:can ?not|can't|couldn't) (?:\w+ )?(?:tell|determine|hear|listen|identify|say|see|access|process|analy[sz]e)"
    r"|(?:none|all) of (?:the|these) (?:options|choices|above))\b"
    r"|无法|不确定|不知道|听不到|かりません|できません",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"(?<!e\.g)[.,;!?](?!\w)|[\n。、]|[,;!?](?![ -~])| - |而是|但是|因为|所以|なく"
    r"|\b(?:(?<!ything )but|because|since|so|while|whereas|which|although|though)\b",
    re.IGNORECASE,
)
_NEGATIVE = (
    r"n't\b|\b(?:not|cannot|never|unlikely|wrong|incorrect[ao]?|absent|distractor|eliminated?|excluded?|ruled? out"
    r"|avoid|reject(?:ed)?|implausible|impossible|no sense|(?:poor|bad|worst) (?:choice|fit|match|option)"
    r"|nicht|falsch|salah|bukan|tidak)\b|不(?![过過错錯同])|[没沒]|排除|[错錯][误誤]"
)
_UNSETTLED_BEFORE = re.compile(
    rf"{_NEGATIVE}|除了|如果|もし|\be\.g\b|\b(?:(?<!no )doubt|lacks?|except|(?:an|ever)ything but|far from"
    r"|if|unless|compared|for example|at (?:least|most|first)|might think|initially|kein\w*)\b"
    # It is one of several, counted from the end, or a point in time.
    r"|(?:\b(?:or|after|before) (?:the |an? )?|ty-|[或か]|倒数|から"
    r"|\b(?:second|third|next)[- ](?:to[- ]|from (?:the )?)?)$",
    re.IGNORECASE,
)
_UNSETTLED_AFTER = re.compile(rf"{_NEGATIVE}|以外|誤り|ません|(?<!違い)ない|^ to (?:help|assist)", re.IGNORECASE)
_NEW_SUBJECT = re.compile(r"\b(?:and|as|that|who|with)\b|不是" + _BLANK, re.IGNORECASE)
_TRAILS_OFF = re.compile(
    r"[\"') ,(]{0,4}(?:or\b|或|还是)|[.:) -]{1,3}(?:no|wrong|incorrect)(?:$|[.,]| \W)", re.IGNORECASE
)
_MORE_NUMBERS = re.compile(r"\d(?:%|\+|(?: and | to |, | ?[-/] ?)\d)")
_TAKES_BACK = re.compile(
    r"\b(?:wait|actually|really|correction|second thought|I mean|or (?:maybe|perhaps|possibly))\b|不对|其实|いや|訂正",
    re.IGNORECASE,
)

Phrase = Sequence[Mention]
"""Mentions that are said in one breath: "(B) a dog", and "B or C"."""


class Context:
    """The words around a reply's mentions. An option's own "not" or "or" is blanked, as it denies nothing."""

    def __init__(self, said: str, mentions: Sequence[Mention]) -> None:
        letters = list(said)
        for mention in mentions:
            letters[mention.start : mention.end] = _BLANK * (mention.end - mention.start)
        self._said, self._around = said, "".join(letters)

    def before(self, phrase: Phrase) -> str:
        return self._said[max(phrase[0].start - REACH, 0) : phrase[0].start]

    def after(self, phrase: Phrase) -> str:
        return self._said[phrase[-1].end : phrase[-1].end + REACH]

    def gives_up(self) -> bool:
        return bool(_GIVES_UP.search(self._around))

    def denies(self, phrase: Phrase) -> bool:
        """Tell whether the reply clearly denies this phrase, so that another option may be the choice."""
        return bool(_DENIED.search(self.before(phrase)) or _DENIED_AFTER.match(self.after(phrase)))

    def unsettles(self, phrase: Phrase) -> bool:
        """Tell whether the phrase may be denied or only asked. It is then no choice, but still a rival to others."""
        start, end = phrase[0].start, phrase[-1].end
        before = _CLAUSE_END.split(self._around[max(start - REACH, 0) : start])[-1]
        rest = self._around[end : end + REACH]
        stop = _CLAUSE_END.search(rest)
        is_asked = stop is not None and stop[0] == "?"
        after = _NEW_SUBJECT.split(rest[: stop.start()] if stop else rest)[0]
        is_open = _TRAILS_OFF.match(rest) or _MORE_NUMBERS.match(self._said, end - 1)
        return bool(is_asked or is_open or _UNSETTLED_BEFORE.search(before) or _UNSETTLED_AFTER.search(after))

    def corrects_to(self, phrase: Phrase) -> bool:
        return bool(_TAKES_BACK.search(self._around[max(phrase[0].start - REACH // 2, 0) : phrase[0].start]))

    def is_one_number_of_several(self, phrase: Phrase) -> bool:
        """Tell whether the phrase is one of several numbers, as the 1 is in "Speaker 1 says it five times"."""
        words = self._said[phrase[0].start : phrase[-1].end]
        return bool(phrase[0].is_text and _NUMBER.fullmatch(words) and _NUMBER.search(self._around))
