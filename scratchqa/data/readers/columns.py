"""Which column of a table holds what: by the usual headers, or as --columns says."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from scratchqa.utils.errors import InputError, unknown_name

PAIR_HEADERS = {
    "context": ["context", "question", "query", "qtext"],
    "candidate": ["candidate", "answer", "sentence", "reply", "response", "atext"],
    "question1": [
        "question1",
        "sentence1",
        "text1",
        "text_a",
        "#1 String",
        "sentence_a",
        "premise",
    ],
    "question2": [
        "question2",
        "sentence2",
        "text2",
        "text_b",
        "#2 String",
        "sentence_b",
        "hypothesis",
    ],
    "label": ["label", "is_duplicate", "quality", "gold_label", "entailment_judgment"],
    "id": ["id", "question_id", "qid"],
    "split": ["split"],
}
TEXT_HEADERS = {  # for a table that has no pair of texts
    "text": ["text", "sentence", "review", "message", "comment", "tweet"],
    "label": [*PAIR_HEADERS["label"], "class", "category", "sentiment", "target"],
    "id": PAIR_HEADERS["id"],
    "split": PAIR_HEADERS["split"],
}
_ENOUGH = [{"context", "candidate"}, {"question1", "question2"}, {"text"}]


def plain(header: str) -> str:
    """A header without its case, spaces and punctuation: "Question ID" is "question_id"."""
    return re.sub(r"[\W_]", "", header.casefold()) or header.strip()


_ROLES = {plain(header): role for role, headers in PAIR_HEADERS.items() for header in headers}
_TEXT_ROLES = {plain(header): role for role, headers in TEXT_HEADERS.items() for header in headers}


@dataclass(frozen=True)
class Columns:
    """The meaning of --columns: `renamed` headers by role, or all of them `listed` in order.

    Columns whose role is not `wanted` are passed over.
    """

    renamed: Mapping[str, str] = field(default_factory=dict)
    listed: Sequence[str] = ()
    wanted: Sequence[str] = tuple(PAIR_HEADERS | TEXT_HEADERS)

    @classmethod
    def parse(cls, option: str | None) -> "Columns":
        """From "context=Q,candidate=A", or from "context,_,candidate", where _ is not used."""
        items = [item.strip() for item in option.split(",")] if option else []
        if all("=" in item for item in items):
            pairs = [item.split("=", 1) for item in items]
            columns = cls(renamed={_role(role): header.strip() for role, header in pairs})
            if len(columns.renamed) == len(set(map(plain, columns.renamed.values()))) == len(items):
                return columns
        elif not any("=" in item for item in items):
            roles = [_role(item) for item in items if item != "_"]
            if len(set(roles)) == len(roles) > 0 and cls().roles(roles) == roles:
                return cls(listed=items)
        raise InputError(
            f"Cannot follow --columns {option}. Name headers, each once, as in "
            "context=Q,candidate=A,label=OK; or, for a table with no header, list every column, as "
            "in context,candidate,_,label or text,label, where _ is one to pass over."
        )

    def roles(self, cells: Sequence[str]) -> list[str | None]:
        """What each column holds, if this row is a header. Otherwise the list is empty.

        A header names two texts or else one, and every column that the user asked for.
        """
        unnamed = set(self.wanted) - self.renamed.keys()
        for usual in (_ROLES, _TEXT_ROLES):
            known = {name: role for name, role in usual.items() if role in unnamed}
            known |= {plain(n): role for role, n in self.renamed.items() if role in usual.values()}
            roles = [known.get(plain(cell)) for cell in cells]
            if any({*texts, *self.renamed} <= set(roles) for texts in _ENOUGH):
                return roles
        return []

    def places(self, header: Sequence[str]) -> dict[str, int]:
        """For each role, the position of its column."""
        places: dict[str, int] = {}
        for place, (name, role) in enumerate(zip(header, self.roles(header))):
            if role in places:
                raise InputError(
                    f"Both {header[places[role]]!r} and {name!r} could be the {role}. "
                    f"Rename one, or choose with --columns {role}=NAME."
                )
            if role:
                places[role] = place
        return places


def _role(name: str) -> str:
    roles = _ROLES | {"text": "text"}
    if plain(name) not in roles:
        raise unknown_name("role for --columns", name.strip(), set(roles.values()))
    return roles[plain(name)]
