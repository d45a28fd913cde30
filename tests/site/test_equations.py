"""A layer's page typesets every equation of its docstring, and says the same as the docstring."""

import re

import pytest

from docs._site.cross_links import LAYERS
from docs._site.equations import TYPESET, typeset

_PLAIN = {  # TeX, and how a docstring writes it
    r"\\(begin|end)\{aligned\}|\\(q?quad|left|right|[bB]ig|[,;\\])|[&$`]": " ",
    r"\\(mathrm|mathtt|operatorname|text)\{([^{}]*)\}": r" \2 ",
    r"\\mathrel\{\+\}|\{-\\log\}|\{:\}|\{\}": lambda m: re.sub(r"\\mathrel|[{}]", "", m[0]),
    r"\\(odot|times)": "*",
    r"\\cdot": " . ",
    r"\\ldots|\.{2,3}": "…",
    r"\\ge": ">=",
    r"\\top": "T",
    r"\\infty": "inf",
    r"\}\{": "}/{",
    r"\\frac|\\": "",
    "’": "'",
}


def read(text):
    """Its symbols in order, and which runs of them are in round brackets and in braces."""
    for tex, plain in _PLAIN.items():
        text = re.sub(tex, plain, text)
    symbols, opened, groups = "", [], {")": set(), "}": set()}
    for character in "".join(text.split()):
        if character in "({":
            opened.append(len(symbols))
        elif character in groups:
            groups[character].add((opened.pop(), len(symbols)))
        else:
            symbols += character
    return symbols, groups[")"], groups["}"]


def say_the_same(plain, tex):
    """Braces may stand for brackets, as in a fraction. They may not group a sum of their own."""
    (symbols, brackets, braces), (tex_symbols, tex_brackets, tex_braces) = read(plain), read(tex)
    added = (tex_brackets | tex_braces) - brackets - braces
    sums = [
        (a, b) for a, b in added if not symbols[:a].endswith("mean")
    ]  # a mean is of all the rest
    inside = {n for a, b in brackets for n in range(a, b)}
    return (
        symbols == tex_symbols
        and brackets <= tex_brackets | tex_braces
        and not any(symbols[n] in "+-" and n not in inside for a, b in sums for n in range(a, b))
    )


@pytest.mark.parametrize("layer", TYPESET)
def test_the_tex_has_the_symbols_and_the_grouping_of_the_docstring(layer):
    assert not [plain for plain, tex in TYPESET[layer].items() if not say_the_same(plain, tex)]


@pytest.mark.parametrize(
    ("plain", "tex"),
    [
        ("y = 1 - y^2", "$y = 1 + y^2$"),
        ("y = (a - b) / c", r"$y = a - \frac{b}{c}$"),
        ("y = a / b + c", r"$y = \frac{a}{b + c}$"),
        ("y = sqrt(a + b)", r"$y = \sqrt{a} + b$"),
        ("y = a . b", r"$y = a \odot b$"),
    ],
)
def test_a_planted_difference_is_caught(plain, tex):
    assert not say_the_same(plain, tex)


@pytest.mark.parametrize("layer", LAYERS, ids=lambda layer: layer.__name__)
def test_no_equation_is_left_as_plain_text(layer):
    prose = re.sub(r"(?s)\$\$.*?\$\$|\$.*?\$|`.*?`", "", typeset(layer))
    assert not re.findall(r".*[=^].*", prose), "Add it to docs/_site/equations.toml."


def test_a_docstring_that_has_left_its_tex_behind_is_refused():
    class Linear:
        """y = x W - b."""

    with pytest.raises(ValueError, match=r"no longer says 'y = x W \+ b"):
        typeset(Linear)
