"""Markdown, by way of HTML in which every block stands on the same line as in the file."""

import re
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

from scratchqa.data.documents.block import Block, Contents
from scratchqa.data.documents.characters import decode, normalize
from scratchqa.data.documents.html import BLOCK_TAGS, html_blocks
from scratchqa.data.documents.limits import check_characters

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_TAGS = BLOCK_TAGS | {
    *("a", "abbr", "b", "big", "br", "cite", "code", "del", "em", "font", "i", "img", "ins"),
    *("kbd", "mark", "q", "s", "samp", "small", "span", "strong", "sub", "sup", "tt", "u", "var"),
}
# markdown-it takes quadratic time over one paragraph, so a very long one is given to it in pieces.
_PIECE = re.compile(r"(?s).{1,20000}(?:\Z|\s)|.{1,20000}")


def read_markdown(data: bytes, encoding: str) -> Contents:
    return Contents(markdown_blocks(decode(data, encoding)))


def markdown_blocks(text: str) -> list[Block]:
    check_characters(len(text))
    definitions: dict[str, Any] = {}  # of links and footnotes, which the parser collects
    pieces, line = [], 0
    for token in _parser(inline=False).parse(normalize(text), definitions):
        empty_lines = max(token.map[0] - line, 0) if token.map else 0
        pieces.append("\n" * empty_lines + _html(token, definitions))
        line += pieces[-1].count("\n")
    return html_blocks("".join(pieces))


def _html(token: "Token", definitions: dict[str, Any]) -> str:
    match token.type:
        case "inline":
            pieces = _PIECE.findall(token.content)
            return "".join(_parser(inline=True).renderInline(one, definitions) for one in pieces)
        case "fence" | "front_matter":  # the text starts on the line after the marker
            return f"<pre><span\n>{escape(token.content.rstrip())}</span></pre>"
        case "code_block":
            return f"<pre>{escape(token.content.rstrip())}</pre>"
        case "html_block":
            return f"<div>{token.content.rstrip()}</div>"
        case "footnote_reference_open" | "footnote_reference_close":
            return ""
        case _:
            return f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>"


@cache
def _parser(inline: bool) -> "MarkdownIt":
    """GitHub's Markdown. Without `inline`, it finds the blocks and leaves their text as it is."""
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin
    from mdit_py_plugins.front_matter import front_matter_plugin

    parser = MarkdownIt("js-default", {"html": True}).use(front_matter_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.add_render_rule("html_inline", _tag_or_text)
    return parser if inline else parser.disable("inline")


def _tag_or_text(_renderer: object, tokens: list["Token"], index: int, *_: object) -> str:
    """What only looks like a tag, as in List<String> or <your name>, is text."""
    html = tokens[index].content
    name = re.match(r"</?([\w-]+)", html)
    return escape(html) if name and name[1].lower() not in _TAGS else html
