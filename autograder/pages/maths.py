"""LaTeX to MathML, which browsers draw offline and without a script. The result is not yet safe."""

import contextlib
import functools
import html
import itertools
import re
import unicodedata
from collections.abc import Iterable
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import Converter

MAX_LENGTH = 4000
MAX_EXPANSIONS = 200
MAX_UNBROKEN = 16  # symbols; a formula with no more fits on a phone

# As in Jupyter, formulas are found before Markdown is, and code hides them.
_SPAN = rf"(?:(?!\n[ \t]*\n)(?:\\.|[^\\$])){{1,{MAX_LENGTH}}}?"
FORMULA = re.compile(
    rf"""^[ \t]*(?P<fence>`{{3,}}+|~{{3,}}+).*?(?:^[ \t]*(?P=fence)|\Z)
    | (?P<ticks>`++)(?:(?!\n\n).){{1,{MAX_LENGTH}}}?(?P=ticks)
    | \\\$
    | \$\$(?P<display>.{{1,{MAX_LENGTH}}}?)\$\$
    | \\\\\[(?P<bracketed>{_SPAN})\\\\\]
    | (?P<environment>\\begin\{{(?P<name>[a-zA-Z]+\*?)\}}.{{0,{MAX_LENGTH}}}?\\end\{{(?P=name)\}})
    | \$(?P<inline>{_SPAN})\$
    | \\\\\((?P<bracketed_inline>{_SPAN})\\\\\)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_DEFINITION = re.compile(r"\\((re)?new(command|environment)|def|let|DeclareMathOperator)\b")
# What MathJax knows and the converter lacks or draws badly.
_SPELLINGS = [
    (r"\\(begin|end)\{(aligned|align|eqnarray\*?)\}", r"\\\1{align*}"),
    (r"\\(begin|end)\{(gathered|gather\*?)\}", r"\\\1{matrix}"),
    (r"\\label\{[^{}]*\}|\\nonumber\b", ""),
    (r"(?<!\\left)(?<!\\right)\\[lr]Vert(?![a-zA-Z])", r"\\|"),
    (r"(?<!\\left)(?<!\\right)\\[lr]vert(?![a-zA-Z])", "|"),
    (r"\\arg(?![a-zA-Z])", r"\\operatorname{arg}"),
]
_BRACKETS = {r"\|": "‖", r"\{": "{", r"\}": "}", r"\langle": "⟨", r"\rangle": "⟩"}
_SCRIPTED = ("msub", "msup", "msubsup")
_OPENING, _CLOSING = set("([{⟨"), set(")]}⟩")
_BREAKS = set("=≠≈≡<>≤≥∝∼→⇒⟹⇔⟺+−±")
_STROKE, _RULE = "⧸", "―"  # what the converter makes of \not, and of \overline or \underline
_ACCENTS = {"¯": "¯", "^": "ˆ", "~": "˜", "˙": "˙", "¨": "¨", "ˇ": "ˇ", "˘": "˘"}


class _Macros(dict[str, tuple[list[str], int]]):
    """A few lines of macros can expand without end, so students define none and use only some."""

    uses = 0
    closed = False

    def __setitem__(self, name: str, macro: tuple[list[str], int]) -> None:
        if self.closed:
            raise PermissionError(name)
        super().__setitem__(name, macro)

    def __getitem__(self, name: str) -> tuple[list[str], int]:
        self.uses += 1
        if self.uses > MAX_EXPANSIONS:
            raise RecursionError(name)
        return super().__getitem__(name)


def formula_of(match: re.Match[str]) -> tuple[str, bool]:
    """Return the LaTeX that `FORMULA` matched, if any, and whether it has a line of its own."""
    block = match["display"] or match["bracketed"] or match["environment"]
    return block or match["inline"] or match["bracketed_inline"] or "", bool(block)


def definitions_in(texts: Iterable[str]) -> tuple[str, ...]:
    """Return the formulas in these Markdown texts that define macros."""
    formulas = (formula_of(match)[0] for text in texts for match in FORMULA.finditer(text))
    return tuple(formula for formula in formulas if _DEFINITION.search(formula))


@functools.lru_cache(maxsize=4096)
def mathml(latex: str, block: bool, definitions: tuple[str, ...] = ()) -> str:
    """Return a formula, or its source if it cannot be drawn.

    Only `definitions` may define macros.
    """
    try:
        return _convert(latex, block, definitions)
    except Exception:  # the converter's errors share no base class
        return f"<code>{html.escape(latex)}</code>"


def _convert(latex: str, block: bool, definitions: tuple[str, ...]) -> str:
    converter = Converter(display="block" if block else "inline")
    converter.macros = macros = _Macros()
    for definition in definitions:
        with contextlib.suppress(Exception):
            converter.convert_to_element(definition)
    macros.closed = latex not in definitions
    for pattern, spelling in _SPELLINGS:
        latex = re.sub(pattern, spelling, latex)
    tree = converter.convert_to_element(latex)
    for element in tree.iter():
        element.text = html.unescape(element.text or "")
    for element in list(tree.iter()):
        _suit_browsers(element)
    parts = _breakable(tree, block)
    text = "".join(tostring(it, encoding="unicode", short_empty_elements=False) for it in parts)
    return f'<span class="formula">{text}</span>' if block and parts[1:] else text


def _breakable(tree: Element, block: bool) -> list[Element]:
    """Cut a long formula before its relations and signs, because browsers never break one."""
    if len("".join(tree.itertext())) <= MAX_UNBROKEN:
        return [tree]
    rows, depth = [Element("mrow")], 0
    for element in tree[0]:
        sign = "".join((element[0] if element.tag in _SCRIPTED else element).itertext())
        if not depth and len(rows[-1]) and _may_break(rows[-1][-1], element):
            rows.append(Element("mrow"))
            if element.text in _BREAKS:
                element.set("form", "infix")
        depth += (sign in _OPENING) - (sign in _CLOSING and depth > 0)
        rows[-1].append(element)
    if len(rows) == 1:
        return [tree]
    parts = [Element("math", displaystyle=str(block).lower()) for _ in rows]
    for part, row in zip(parts, rows, strict=True):
        part.append(row)
    return parts


def _may_break(before: Element, element: Element) -> bool:
    if element.tag == "mtext":
        return True
    if before.tag == "mspace":
        return element.tag != "mspace" and before.get("width") in ("1em", "2em")  # \quad
    return element.tag == "mo" and element.text in _BREAKS and before.text not in _BREAKS


def _suit_browsers(element: Element) -> None:
    """Adapt an element to Chromium, whose MathML Core has no font variants.

    The converter also leaves a bracket after `\\big` as it was typed.
    """
    variant = element.get("mathvariant", "normal")
    if variant != "normal":
        element.text = "".join(_in_variant(letter, variant) for letter in element.text or "")
    if element.tag == "mo":
        element.text = _BRACKETS.get(element.text or "", element.text)
    if element.tag in _SCRIPTED and element[0].get("minsize"):  # it would sink below the line
        bracket, element[0] = element[0], Element("mrow")
        element[0].append(bracket)
    if element.tag in ("mover", "munder") and element[-1].tag == "mo":
        _place_accent(element)
    for stroke, sign in list(itertools.pairwise(element)):
        if stroke.tag == "mpadded" and "".join(stroke.itertext()) == _STROKE and sign.text:
            sign.text = unicodedata.normalize("NFC", sign.text.replace("⟂", "⊥") + "\u0338")
            element.remove(stroke)


def _place_accent(element: Element) -> None:
    """Left as it is, a bar or a tilde is drawn small and far above its letter."""
    mark = element[-1]
    if mark.text == _RULE:  # no font is sure to stretch it, so a style sheet draws the line
        element.attrib = {"class": "overline" if element.tag == "mover" else "underline"}
        element.tag = "mrow"
        element.remove(mark)
    elif element.tag == "mover" and mark.text in _ACCENTS:
        element.set("accent", "true")
        mark.text = _ACCENTS[mark.text]
        mark.set("stretchy", "false")


def _in_variant(letter: str, variant: str) -> str:
    style = variant.upper().replace("BOLD-", "BOLD ")
    name = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(letter, ""))
    for prefix in ("MATHEMATICAL ", ""):  # a few, such as ℝ, are older than the others
        with contextlib.suppress(KeyError):
            return unicodedata.lookup(f"{prefix}{style} {name}")
    return letter
