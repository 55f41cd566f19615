"""Turns a LaTeX formula into MathML, which a browser draws with no script and no download."""

import html
import re
import unicodedata
from collections import Counter
from functools import lru_cache
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element

MAX_CHARACTERS = 2_000
# Macros can expand without end. The rest hide their argument, or let MathJax style, link or load.
REFUSED = re.compile(
    r"\\([a-z]*(command|environment|phantom)|[gex]?def|let|Declare[A-Za-z]*|html[A-Za-z]*"
    r"|href|url|includegraphics|require|style|class|cssId|data|bbox|mmlToken|unicode)(?![a-z])"
)
# What lays a formula out, and is not itself meant to be seen.
LAYOUT = re.compile(
    r"\\begin\{array\}\{[lcr| ]*\}|\\(begin|end|color|textcolor|hspace)\{[\w*.]*\}"
    r"|\\\\\[[\d.]+[a-z]{2}\]|\\[A-Za-z]+|\\."
)


def letters(text: str) -> Counter[str]:
    """How often each letter and digit occurs, whatever its typeface."""
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


@lru_cache(maxsize=1024)
def mathml(latex: str, *, display: bool) -> str | None:
    """The formula, not yet sanitised. None if it cannot be drawn with all that was written."""
    if len(latex) > MAX_CHARACTERS or REFUSED.search(latex):
        return None
    # The converter numbers the rows of `align`, and takes the `&` of `aligned` for a symbol.
    latex = re.sub(r"(?<=\\begin\{)align(ed)?\}|(?<=\\end\{)align(ed)?\}", "align*}", latex)
    latex = re.sub(r"\\arg(?![A-Za-z])", r"\\operatorname{arg}", latex)  # It lacks this one.
    try:
        formula = convert_to_element(latex, display="block" if display else "inline")
        for element in formula.iter():  # It writes symbols as character references.
            element.text = html.unescape(element.text or "")
        drawn = tostring(formula, encoding="unicode")
    except Exception:  # It has a dozen errors of its own, with no common base.
        return None
    lost = letters(LAYOUT.sub("", latex)) - letters("".join(formula.itertext()))
    return None if lost else drawn
