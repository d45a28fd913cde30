"""Which column of a table holds what: by the usual headers, or as --columns says."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from scratchqa.errors import InputError, unknown_name

USUAL_HEADERS = {
    "context": ["context", "question", "query", "qtext"],
    "candidate": ["candidate", "answer", "sentence", "reply", "response", "atext"],
    "question1": ["question1", "sentence1", "text1", "text_a", "#1 String"],
    "question2": ["question2", "sentence2", "text2", "text_b", "#2 String"],
    "label": ["label", "is_duplicate", "quality"],
    "id": ["id", "question_id", "qid"],
}


def plain(header: str) -> str:
    """A header without its case, spaces and punctuation: "Question ID" is "question_id"."""
    return re.sub(r"[\W_]", "", header.casefold()) or header.strip()


_ROLES = {plain(header): role for role, headers in USUAL_HEADERS.items() for header in headers}


@dataclass(frozen=True)
class Columns:
    """The meaning of --columns: `renamed` headers by role, or all of them `listed` in order.

    Columns whose role is not `wanted` are passed over.
    """

    renamed: Mapping[str, str] = field(default_factory=dict)
    listed: Sequence[str] = ()
    wanted: Sequence[str] = tuple(USUAL_HEADERS)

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
            if len(set(roles)) == len(roles) and cls().is_header(roles):
                return cls(listed=items)
        raise InputError(
            f"Cannot follow --columns {option}. Name headers, each once, as in "
            "context=Q,candidate=A,label=OK; or, for a table with no header, list every column, as "
            "in context,candidate,_,label, where _ is one to pass over."
        )

    def role(self, header: str) -> str | None:
        """What the column under this header holds, if anything of use."""
        for role, name in self.renamed.items():
            if plain(name) == plain(header):
                return role
        usual = _ROLES.get(plain(header))
        return usual if usual in self.wanted and usual not in self.renamed else None

    def is_header(self, cells: Sequence[str]) -> bool:
        """Whether this row names both texts, and every column that the user asked for."""
        roles = {self.role(cell) for cell in cells}
        both_texts = {"context", "candidate"} <= roles or {"question1", "question2"} <= roles
        return both_texts and self.renamed.keys() <= roles

    def places(self, header: Sequence[str]) -> dict[str, int]:
        """For each role, the position of its column."""
        places: dict[str, int] = {}
        for place, name in enumerate(header):
            if (role := self.role(name)) in places:
                raise InputError(
                    f"Both {header[places[role]]!r} and {name!r} could be the {role}. "
                    f"Rename one, or choose with --columns {role}=NAME."
                )
            if role:
                places[role] = place
        return places


def _role(name: str) -> str:
    if plain(name) not in _ROLES:
        raise unknown_name("role for --columns", name.strip(), USUAL_HEADERS)
    return _ROLES[plain(name)]
