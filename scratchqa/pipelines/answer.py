"""An answer with its sources: as JSON, as text, and as a notebook draws it."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from textwrap import fill, indent

from scratchqa.pipelines.search import Hit
from scratchqa.utils.terminal import printable

DECLINED = "The documents do not answer this. The nearest passages:"
UNSUPPORTED = "Some of these words are not in the passages, so the model may have made them up."

_SURE = 0.5  # below this confidence, an answer comes with a caution
_NEAREST = 3  # passages that are shown when there is no answer
_WIDTH, _GIST = 88, 240  # characters in a line, and in all that is shown of the later ones


@dataclass(frozen=True)
class Answer:
    """`answer` is None if the `confidence`, from 0 to 1, is below the threshold.

    It comes from the first `sources` of the `passages`, and the others are the next best. Where it
    is a part of the first one's text, that starts at `start`. A generated answer is not `supported`
    if it has words that its sources lack.
    """

    question: str
    answer: str | None
    confidence: float
    passages: tuple[Hit, ...]
    sources: int = 0
    start: int | None = None
    supported: bool = True

    def __str__(self) -> str:
        lines = [DECLINED if self.answer is None else self.answer]
        lines += [f"({caution})" for caution in self._cautions()]
        for title, before, marked, after in self._shown():
            text = f"{before}[[{marked}]]{after}" if marked else before
            wrapped = (fill(line, _WIDTH, break_on_hyphens=False) for line in text.split("\n"))
            lines += ["", printable(title), indent("\n".join(wrapped), "  ")]
        return printable("\n".join(lines), keep="\n")

    def _repr_html_(self) -> str:
        """The classes keep MathJax, in JupyterLab and elsewhere, from reading a $ as a formula."""
        verdict = DECLINED if self.answer is None else f"<strong>{_html(self.answer)}</strong>"
        parts = [f"<p>{verdict}</p>", *(f"<p><em>{line}</em></p>" for line in self._cautions())]
        for title, before, marked, after in self._shown():
            mark = f"<mark>{_html(marked)}</mark>" if marked else ""
            text = f"{_html(before)}{mark}{_html(after)}"
            parts.append(f"<blockquote><small>{_html(title)}</small><br>{text}</blockquote>")
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def _cautions(self) -> Iterator[str]:
        if self.answer is not None and self.confidence < _SURE:
            yield f"The confidence is only {self.confidence:.2f}, so read the passage."
        if not self.supported:
            yield UNSUPPORTED

    def _shown(self) -> Iterator[tuple[str, str, str, str]]:
        """For each passage to show: its title, and its text before, in and after the mark."""
        for number, hit in enumerate(self.passages[: self.sources or _NEAREST]):
            title = hit.place + (f" ({' > '.join(hit.headings)})" if hit.headings else "")
            if self.answer is None and number:  # the nearest is whole: it may say how, or why
                gist = " ".join(hit.text.split())
                yield title, gist if len(gist) <= _GIST else f"{gist[:_GIST]}...", "", ""
            elif number or self.answer is None or self.start is None:
                yield title, hit.text, "", ""
            else:
                end = self.start + len(self.answer)
                yield title, hit.text[: self.start], self.answer, hit.text[end:]


def _html(text: str) -> str:
    return escape(printable(text, keep="\n\t")).replace("\n", "<br>")
