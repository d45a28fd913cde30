"""A language model's tokenizer, which also lays out a conversation as the model learned to read."""

import json
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, Self

from scratchqa.text.word_pieces import added_token, tokenizer_from
from scratchqa.utils.errors import InputError

if TYPE_CHECKING:
    from jinja2 import Template

ROLES = ("system", "user", "assistant")

PLAIN_TEMPLATE = (  # for a model that came with none
    "{% for m in messages %}{{ m.role }}: {{ m.content }}"
    "{{ eos_token if m.role == 'assistant' }}\n{% endfor %}"
    "{% if add_generation_prompt %}assistant: {% endif %}"
)


class Message(NamedTuple):
    role: str
    content: str


class ChatTokenizer:
    """From the text of a tokenizer.json, with these beside its own keys, under "options":

        chat_template          Jinja that turns messages into one text, if the model has any
        bos_token, eos_token   the control tokens that begin a text and end a reply
        stop                   the ids of any other tokens that end a reply

    Only the template can write a control token. In a message, "<|im_end|>" is ordinary text.
    """

    def __init__(self, description: str) -> None:
        self.description = description
        parts = json.loads(description)
        self.options: dict[str, Any] = parts.pop("options")
        self.template: str = self.options.get("chat_template") or ""
        parts |= {"padding": None, "truncation": None}
        self._decoder = tokenizer_from(parts)
        self.end: int = self._decoder.token_to_id(self.options["eos_token"])
        self.stop = {self.end, *self.options.get("stop", ())}

        # The encoder knows each control token only under a secret name, which no text can hold.
        self._secret = secrets.token_hex(16)
        control = [token["content"] for token in parts["added_tokens"] if token["special"]]
        self._control_starts = {token[0] for token in control}
        self._control = re.compile("|".join(map(re.escape, sorted(control, key=len, reverse=True))))
        renamed = [
            token | {"content": self._secret + token["content"]} if token["special"] else token
            for token in parts["added_tokens"]
        ]
        self._encoder = tokenizer_from(parts | {"added_tokens": renamed})
        names = {token["content"]: token["id"] for token in renamed}
        self._true_ids = {self._encoder.token_to_id(name): id for name, id in names.items()}

    @classmethod
    def of_bytes(cls, only: str = "") -> Self:
        """For a model with no checkpoint: a token for each byte, so a letter of English is one.

        Given `only` a few characters, it has tokens for no others.
        """
        from tokenizers.pre_tokenizers import ByteLevel

        pieces = ByteLevel(add_prefix_space=False).pre_tokenize_str(only)
        alphabet = {byte for piece, _ in pieces for byte in piece} or ByteLevel.alphabet()
        ids = {byte: n for n, byte in enumerate([*sorted(alphabet), "<|end|>"])}
        level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
        description = {
            "version": "1.0",
            "model": {"type": "BPE", "vocab": ids, "merges": []},
            "pre_tokenizer": level,
            "decoder": level,
            "added_tokens": [{"id": ids["<|end|>"], **added_token("<|end|>")}],
            "options": {"eos_token": "<|end|>"},
        }
        return cls(json.dumps(description))

    def __len__(self) -> int:
        return int(max(self._decoder.get_vocab().values())) + 1

    def encode(self, text: str, begins: bool = False) -> list[int]:
        """If the text `begins` a sequence, it gets any token that this model expects there."""
        ids = self._encoder.encode(text, add_special_tokens=begins).ids
        return [self._true_ids.get(id, id) for id in ids]

    def encode_chat(self, messages: Sequence[Message]) -> list[int]:
        """The conversation, up to where the assistant's next reply starts."""
        # A mark goes after each character that could start a control token, and comes out again
        # once the template's own control tokens have been found.
        mark = secrets.token_hex(8)
        marking = {ord(character): character + mark for character in self._control_starts}
        marked = [{"role": m.role, "content": m.content.translate(marking)} for m in messages]
        text = self._control.sub(lambda token: self._secret + token[0], self._rendered(marked))
        return self.encode(text.replace(mark, ""))

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._decoder.decode(ids))

    def spelling(self, id: int) -> str:
        """Of one token, though it be a control token."""
        return str(self._decoder.decode([id], skip_special_tokens=False))

    def pieces(self, ids: Iterable[int]) -> Iterator[str]:
        """The text, as the ids arrive. A character that a token cuts in two waits for its end."""
        so_far: list[int] = []
        shown = 0
        for id in ids:
            so_far.append(id)
            whole = self.decode(so_far).rstrip("\N{REPLACEMENT CHARACTER}")
            if len(whole) > shown:
                yield whole[shown:]
                shown = len(whole)

    def _rendered(self, messages: list[dict[str, str]]) -> str:
        def refuse(reason: str) -> NoReturn:
            raise ValueError(reason)

        tokens = {name: self.options.get(name) or "" for name in ("bos_token", "eos_token")}
        try:
            template = _compiled(self.template or PLAIN_TEMPLATE)
            return template.render(
                messages=messages, add_generation_prompt=True, raise_exception=refuse, **tokens
            )
        except Exception as error:  # a template can raise anything
            raise InputError(f"The model's chat template fails on this: {error}") from error


@cache
def _compiled(template: str) -> "Template":
    """A template is a stranger's code, so it runs in Jinja's sandbox."""
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    return sandbox.from_string(template)
