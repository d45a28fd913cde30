"""The keys of a plan's TOML file. A description ends the sentence "KEY must be ..."."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NaiveDatetime, ValidationError

from scratchqa.course.marking.test_cases import Edge
from scratchqa.course.migration import EDITION
from scratchqa.course.sandbox.parent import Limits
from scratchqa.utils.errors import InputError, unknown_name

_TIME = "a local date and time, with no quotes and no offset, such as 2027-02-01T23:59:00"


class Table(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def checked(cls, table: dict[str, Any]) -> Self:
        """The table, or an error that names its first mistake."""
        try:
            return cls.model_validate(table)
        except ValidationError as errors:
            error = errors.errors()[0]
        key, *inner = map(str, error["loc"])
        if key not in cls.model_fields:
            raise unknown_name("key", key, cls.model_fields)
        if key == "extensions" and inner:
            raise InputError(f"{inner[0]} must be {_TIME}, not {error['input']!r}.")
        found = f"not {table[key]!r}" if key in table else "and is missing"
        raise InputError(f"{key} must be {cls.model_fields[key].description}, {found}.")


class Terms(Table):
    """What only the instructor's marking needs."""

    title: str = Field(
        default="scratchqa", description="a name in quotes"
    )  # of the gradebook's column
    deadline: NaiveDatetime | None = Field(default=None, description=_TIME)
    late_penalty: float = Field(
        default=0, ge=0, le=1, description="a share (write 0.1 for a tenth)"
    )
    extensions: dict[str, NaiveDatetime] = Field(default={}, description="a table of times")
    visibility: Literal["after_published", "after_due_date", "visible", "hidden"] = Field(
        default="after_published", description="after_published, after_due_date, visible or hidden"
    )


class PlanFile(Terms):
    format: int = Field(default=1, description="a whole number")
    edition: int | None = Field(default=None, ge=1, le=EDITION, description=f"from 1 to {EDITION}")
    seed: str | int = Field(default="", description="a phrase in quotes")
    variant: int | None = Field(default=None, description="a whole number")
    assignments: list[str] | None = Field(default=None, description="a list of names")
    exercises: dict[str, Any] | None = Field(default=None, description="a table of points")
    written: bool = Field(default=True, description="true or false")
    seconds: float = Field(default=Limits.seconds, gt=0, description="a number above 0")
    megabytes: float = Field(default=Limits.megabytes, gt=0, description="a number above 0")


class Entry(Table):
    """A line under [exercises]. Only an instructor's own exercise has more than its points."""

    points: Annotated[float, Field(ge=0)] | Literal[False] = Field(
        union_mode="left_to_right",  # or else 0 would pass for false
        description="a number from 0 up, or false",
    )
    write: list[str] = Field(
        default=["backward"], min_length=1, description='a list, such as ["forward", "backward"]'
    )
    tests: str = Field(default="", description="a file's name in quotes")
    edges: list[Annotated[Edge, Field(strict=False)]] = Field(
        default=[], description=f"a list from {[edge.value for edge in Edge]}"
    )
