"""TrecQA's XML, which no XML parser accepts: it has no root element, and bare & and <.

<QApairs id='1.4'>
<question> ... </question>
<positive> ... </positive>
<negative> ... </negative>
</QApairs>
"""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from reprlib import repr as brief
from typing import NamedTuple

from scratchqa.data.dataset import Dataset
from scratchqa.data.example import Example
from scratchqa.data.readers.lines import at, read_lines
from scratchqa.utils.errors import InputError

_TAG = re.compile(r"<(/?)(qapairs|question|positive|negative)(\s[^<>]*?)?(/?)>", re.IGNORECASE)
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_OTHER_TAG = re.compile(r"<[^<>]*>")
_ID = re.compile(r"""\sid\s*=\s*(["'])(.*?)\1""", re.IGNORECASE)
_ESCAPE = re.compile(r"<!\[CDATA\[(.*?)\]\]>|&#?\w{1,32};", re.DOTALL)

_MAY_FOLLOW = {
    "<qapairs>": ["<question>"],
    "<question>": ["</question>"],
    "<positive>": ["</positive>"],
    "<negative>": ["</negative>"],
    "</question>": ["<positive>", "<negative>", "</qapairs>"],
    "</positive>": ["<positive>", "<negative>", "</qapairs>"],
    "</negative>": ["<positive>", "<negative>", "</qapairs>"],
    "</qapairs>": ["<qapairs>", "the end of the file"],
}


class _Tag(NamedTuple):
    name: str
    attributes: str
    text_before: str
    line: int


def read_trec_xml(path: Path, encoding: str) -> Dataset:
    """Candidates keep the file's order. A declaration, a root element and comments may be there."""
    examples: list[Example] = []
    previous = "</qapairs>"
    for tag in _tags("".join(read_lines(path, encoding))):
        with at(path, tag.line):
            if tag.name not in _MAY_FOLLOW[previous]:
                expected = " or ".join(_MAY_FOLLOW[previous])
                raise InputError(f"Expected {expected}, but found {tag.name}. Correct the tags.")
            if tag.name in ("</question>", "</positive>", "</negative>"):
                text = _sentence(tag.text_before)
            elif stray := _OTHER_TAG.sub("", tag.text_before).strip():
                raise InputError(
                    f"{brief(stray)} stands before {tag.name}, in no block. Put it inside "
                    "<question>, <positive> or <negative>, or remove it."
                )
            if tag.name == "<qapairs>":
                given = _ID.search(tag.attributes)
                id_ = _unescaped(given[2]) if given else str(len(examples) + 1)
                candidates, labels = [], []
            elif tag.name == "</question>":
                question = text
            elif tag.name in ("</positive>", "</negative>"):
                candidates.append(text)
                labels.append(int(tag.name == "</positive>"))
            elif tag.name == "</qapairs>":
                examples.append(Example(question, candidates, labels, id_))
        previous = tag.name
    return Dataset(str(path), tuple(examples), "Each <QApairs> is one example.")


def _tags(text: str) -> Iterator[_Tag]:
    """The format's own tags, in order. Any other < belongs to the text between them."""
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    line, position = 1, 0
    for match in _TAG.finditer(text):
        slash, name, attributes, closes_itself = match.groups("")
        line += text.count("\n", position, match.end())
        yield _Tag(f"<{slash}{name.lower()}>", attributes, text[position : match.start()], line)
        if closes_itself:
            yield _Tag(f"</{name.lower()}>", "", "", line)
        position = match.end()
    rest = text[position:].rstrip()
    yield _Tag("the end of the file", "", rest, line + rest.count("\n"))


def _sentence(block: str) -> str:
    """Plain text, or TrecQA's own layout: a line of tab-separated tokens, then four of tags."""
    first, *others = block.strip().split("\n")
    tokens = "\t" in first.strip() or (len(first.split()) == 1 and len(others) >= 4)
    return " ".join(_unescaped(first if tokens else block).split())


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda m: html.unescape(m[0]) if m[1] is None else m[1], text)
