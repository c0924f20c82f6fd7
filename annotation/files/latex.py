"""LaTeX in which users' text is never a command, and which pdflatex compiles whatever script that text is in."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby, product, takewhile

from annotation.files.tables import TIED_SIGN, Cell, Figure, Placing, Table

_LETTERS = {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "ı": "i"}
_SPELLINGS = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    "`": "{}`{}",
    **{letter: f"\\{name}{{}}" for letter, name in _LETTERS.items()},
    **dict(zip("‘’“”–—", ["`{}", "'{}", "``{}", "''{}", "--{}", "---{}"], strict=True)),
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''{}",
    "−": "$-$",
    "×": r"$\times$",
    "ε": r"$\varepsilon$",
    TIED_SIGN: r"$^\dagger$",
    "…": r"\dots{}",
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327", "`'^~=u.\"rHvdc", strict=True)
)
# Only an engine that reads Unicode has \Umathcode.
_SCRIPT_SWITCH = "\\providecommand{\\earmarkscript}[2]{\\ifdefined\\Umathcode#1\\else#2\\fi}\n"
_CODE_POINTS_SHOWN = 4
_MAX_CELL = 80
# The rows and columns that fit on a page: with each interval beside its figure, and with the intervals under them.
_PAGE, _PAGE_IF_STACKED = (35, 16), (20, 12)
_MOST_BESIDE = 3
_MOST_SQUEEZED = 2
"""So few last columns, which are usually the averages, get no float of their own."""
_MOST_FLOATS, _MOST_FILES = 4, 8
_SHORT_HEADING, _EM_PER_LETTER = 9, 0.55
_PREAMBLE = "\\documentclass{article}\n\\usepackage[margin=2cm]{geometry}\n\\usepackage{booktabs,graphicx}\n"


def _spelling(character: str) -> str | None:
    if character in _SPELLINGS or character.isascii():
        return _SPELLINGS.get(character, character)
    base, *accents = list(unicodedata.normalize("NFD", character))
    if not (base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS):
        return None
    accent = _ACCENTS[accents[0]]
    letter = f"\\{base}" if base in "ij" and accent not in "dc" else base
    return f"\\{accent}{{{letter}}}"


def escape(text: str) -> str:
    """Escape text for LaTeX. Letters that pdflatex lacks print as code points, except in XeLaTeX and LuaLaTeX."""
    tidied = "".join(c for c in " ".join(unicodedata.normalize("NFC", text).split()) if unicodedata.category(c) != "Cc")
    pieces = []
    for is_foreign, group in groupby(tidied, lambda character: _spelling(character) is None):
        run = "".join(group)
        if is_foreign:
            points = " ".join(f"U+{ord(character):04X}" for character in run[:_CODE_POINTS_SHOWN])
            more = r"\dots" * (len(run) > _CODE_POINTS_SHOWN)
            pieces.append(rf"\earmarkscript{{{run}}}{{[{points}{more}]}}")
        else:
            pieces += filter(None, map(_spelling, run))
    return "".join(pieces)


def paragraph(text: str) -> str:
    return _self_contained(escape(text) + "\n")


def to_latex(table: Table) -> str:
    """Write a table as LaTeX, which needs booktabs and graphicx. One too long or wide for a page becomes several."""
    width, height = len(table.headings), len(table.rows)
    is_stacked = sum(any(_interval(row[n]) for row in table.rows) for n in range(width)) > _MOST_BESIDE
    most_rows, most_columns = _PAGE_IF_STACKED if is_stacked else _PAGE
    labels = [0, *takewhile(table.is_text, range(1, min(width, 2)))]
    tighter = "\\setlength{\\tabcolsep}{4pt}\n" * is_stacked
    floats: list[str] = []
    for columns, top in product(_pages(table, len(labels), most_columns), range(0, height, most_rows)):
        tabular = _tabular(table, range(top, height)[:most_rows], labels + columns, is_stacked)
        floats.append(
            f"\\begin{{table}}[htbp]\n\\centering\n\\setlength{{\\belowcaptionskip}}{{6pt}}\n{tighter}"
            f"\\caption{{{escape('Continued.' if floats else table.full_caption)}}}\n"
            f"\\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{%\n{tabular}}}\n\\end{{table}}\n"
        )
    # LaTeX holds only so many floats at once.
    return _self_contained(("\\clearpage\n" * (len(floats) > _MOST_FLOATS)).join(floats))


def document(parts: Iterable[Sequence[str]]) -> str:
    """Return a LaTeX document that includes these files, with a new page for each group of them."""
    groups = (paths[first : first + _MOST_FILES] for paths in parts for first in range(0, len(paths), _MOST_FILES))
    body = "\\clearpage\n".join("".join(f"\\input{{{path}}}\n" for path in paths) for paths in groups)
    return f"{_PREAMBLE}\\begin{{document}}\n{body}\\end{{document}}\n"


def _pages(table: Table, first: int, most: int) -> list[list[int]]:
    """Divide the columns among floats. Those under one outer heading stay together, if they fit."""
    pages: list[list[int]] = [[]]
    outer = table.outer_headings or [""] * len(table.headings)
    for _, same in groupby(range(first, len(outer)), outer.__getitem__):
        group = list(same)
        if pages[-1] and len(pages[-1]) + len(group) > most:
            pages.append([])
        pages[-1] += group[:most]
        pages += [group[start : start + most] for start in range(most, len(group), most)]
    if len(pages) > 1 and len(pages[-1]) <= _MOST_SQUEEZED:
        pages[-2:] = [pages[-2] + pages[-1]]
    return pages


def _tabular(table: Table, rows: range, columns: Sequence[int], is_stacked: bool) -> str:
    is_wide = is_stacked or len(columns) > 2 * _MOST_BESIDE
    lines = [_spanning([table.outer_headings[n] for n in columns])] if table.outer_headings else []
    lines.append(
        _row((_wrapped if is_wide and not table.is_text(n) else _shortened)(table.headings[n]) for n in columns)
    )
    for number in rows:
        cells = [table.rows[number][n] for n in columns]
        lines += ["\\midrule\n"] * (number == rows[0] or number in table.rules)
        if is_stacked and any(map(_interval, cells)):
            lines.append(_row(_cell(table, c._replace(low=None) if isinstance(c, Figure) else c) for c in cells))
            under = (escape(_interval(cell).replace("%", "")) for cell in cells)
            lines.append(_row(each and f"\\raisebox{{2pt}}{{\\scriptsize {each}}}" for each in under))
        else:
            lines.append(_row(_cell(table, cell) for cell in cells))
    if table.footer:
        lines += ["\\midrule\n", _row(_cell(table, table.footer[n]) for n in columns)]
    alignment = "".join("l" if table.is_text(n) else "c" if is_stacked else "r" for n in columns)
    return f"\\begin{{tabular}}{{{alignment}}}\n\\toprule\n{''.join(lines)}\\bottomrule\n\\end{{tabular}}"


def _interval(cell: Cell) -> str:
    return cell.interval if isinstance(cell, Figure) else ""


def _wrapped(heading: str) -> str:
    """Write a heading of several words on several lines, so that it does not widen its column."""
    words = heading[:_MAX_CELL].split()
    if len(words) < 2 or len(heading) <= _SHORT_HEADING:
        return _shortened(heading)
    longest = max(sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in word) for word in words)
    width = _EM_PER_LETTER * max(longest, _SHORT_HEADING - 1)
    return f"\\parbox[b]{{{width:.1f}em}}{{\\centering {_shortened(heading)}}}"


def _cell(table: Table, cell: Cell) -> str:
    if isinstance(cell, Figure) and cell.standing == Placing.BEST:
        return f"\\textbf{{{escape(cell.number)}}} {escape(cell.interval)}".rstrip()
    return _shortened(table.shown(cell))


def _shortened(text: str) -> str:
    return escape(text if len(text) <= _MAX_CELL else text[: _MAX_CELL - 1] + "…")


def _row(cells: Iterable[str]) -> str:
    row = " & ".join(cells)
    # These would be read as part of the command before them.
    return f"{'{}' * row.startswith(('[', '*', '('))}{row} \\\\\n"


def _spanning(headings: Sequence[str]) -> str:
    """Write a row in which equal neighbours are one heading, with a line under it."""
    cells, lines, first = [], "", 1
    for heading, same in groupby(headings):
        width = len(list(same))
        cells.append(f"\\multicolumn{{{width}}}{{c}}{{{_shortened(heading)}}}")
        lines += f"\\cmidrule(lr){{{first}-{first + width - 1}}}" * bool(heading)
        first += width
    return f"{_row(cells)}{lines}\n"


def _self_contained(source: str) -> str:
    return _SCRIPT_SWITCH + source if "\\earmarkscript{" in source else source
