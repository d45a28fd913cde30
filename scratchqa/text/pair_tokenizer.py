"""A pair of texts as one sequence of tokens, cut and joined as a checkpoint was trained to read."""

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from scratchqa.text.word_pieces import SPECIAL, added_token, bert, tokenizer_from


class Encoding(NamedTuple):
    ids: list[int]
    segments: list[int]


class PairTokenizer:
    """A tokenizer of the `tokenizers` library, from the text of its tokenizer.json.

    A pair of more than `limit` tokens loses the end of its longer text first.

    Two choices have no place in that format, and may stand beside it under "options": to cut the
    start of a text, with "truncation_side": "left", and to use one segment, with "segments": false.
    """

    def __init__(self, description: str, limit: int) -> None:
        self.description = description
        parts = json.loads(description)
        options = parts.pop("options", {})
        self.truncation_side: str = options.get("truncation_side", "right")
        self.has_segments: bool = options.get("segments", True)
        side = self.truncation_side.title()
        cut = {"max_length": limit, "strategy": "LongestFirst", "direction": side, "stride": 0}
        self._tokenizer = tokenizer_from(parts | {"padding": None, "truncation": cut})
        self._whole = tokenizer_from(parts | {"padding": None, "truncation": None})
        self._unknown = parts["model"].get("unk_token")
        self.separators = self.encode("", "").ids  # [CLS], [SEP] and [SEP]

    @classmethod
    def of_words(cls, words: Iterable[str], limit: int) -> Self:
        """For a model with no checkpoint: BERT's rules, with these words as the only tokens."""
        parts = [part for word in words for part in re.split(r"([.,'])", word) if part]
        ids = {token: n for n, token in enumerate(dict.fromkeys([*SPECIAL.values(), *parts]))}
        special = [{"id": ids[token], **added_token(token)} for token in SPECIAL.values()]
        description = bert(ids, {"strip_accents": False}) | {"added_tokens": special}
        return cls(json.dumps(description), limit)

    def __len__(self) -> int:
        """How many rows the table of token vectors needs."""
        return int(max(self._tokenizer.get_vocab().values())) + 1

    def __contains__(self, word: str) -> bool:
        return self._unknown not in self.tokens(self._ids(word))

    @property
    def padding(self) -> str:
        """The token with which other libraries fill a batch. They mask it, so any would do."""
        added = [token["content"] for token in json.loads(self.description).get("added_tokens", [])]
        return next((token for token in added if "pad" in token.lower()), self.tokens([0])[0])

    def encode(self, first: str, second: str) -> Encoding:
        (both,) = self._tokenizer.encode_batch([(first, second)])
        return Encoding(both.ids, both.type_ids if self.has_segments else [0] * len(both.ids))

    def encode_whole(self, *texts: str) -> Any:
        """One text or two, not cut. This is the library's own encoding, which has the offsets."""
        return self._whole.encode(*texts)

    def lost(self, first: str, second: str) -> int:
        """How many of a pair's tokens are cut off."""
        kept = len(self.encode(first, second).ids) - len(self.separators)
        return self.count(first) + self.count(second) - kept

    def count(self, text: str) -> int:
        return len(self._whole.encode(text, add_special_tokens=False))

    def tokens(self, ids: Iterable[int]) -> list[str]:
        return [self._tokenizer.id_to_token(n) for n in ids]

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)
