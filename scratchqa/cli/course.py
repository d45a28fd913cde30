"""`scratchqa course`. Its modules load only when one of its commands runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from scratchqa.cli.printing import show, warn
from scratchqa.utils.errors import InputError

course = typer.Typer(
    help="Assignments: start, check, hand in and mark.", no_args_is_help=True, rich_markup_mode=None
)

Config = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A TOML file that picks exercises, points and a seed."),
]
Zip = Annotated[Path, typer.Option("--out", metavar="FILE", help="The zip to write.")]


@course.command()
def start(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    config: Config = None,
    student: Annotated[
        str | None, typer.Option(help="Picks the planted mistakes. By default, your login name.")
    ] = None,
) -> None:
    """Write a folder of lessons and assignments, or update one. Your work is never touched."""
    from scratchqa.course.exercises import Derive
    from scratchqa.course.handing_out import Folder
    from scratchqa.course.plan import FILE, Plan
    from scratchqa.course.validation import own_warnings

    plan = Plan.read(config or next(folder.glob(FILE), None))
    warn(own_warnings(plan))
    written, notes = Folder.read(folder).start(plan, student)
    derived = any(isinstance(e, Derive) and e.name == "layer_norm" for e in plan.points)
    warn([_FORMAT_1] * bool(derived and config) + notes)
    show(f"Wrote {written} files. Begin with {folder / 'README.md'}")


@course.command()
def validate(config: Config = None) -> None:
    """Mark the solutions and the empty starters, before you release an assignment."""
    from scratchqa.course.plan import Plan
    from scratchqa.course.validation import own_warnings, validated

    with _sandboxed(Plan.read(config), warning="") as plan:
        warn(own_warnings(plan))
        for exercise in plan.points:
            show(validated(plan, exercise))


@course.command()
def check(
    names: Annotated[
        list[str] | None, typer.Argument(help="Exercises or assignments. By default, all.")
    ] = None,
) -> None:
    """Mark the course folder that you are in."""
    from scratchqa.course import learner
    from scratchqa.course.handing_out import Folder
    from scratchqa.course.marks import totals
    from scratchqa.course.plan import FILE, Plan

    results, folder = [], learner.root_of(Path())
    for result in learner.check(folder, names or ()):
        show(f"{result.exercise}: {result.points:g} of {result.out_of:g}")
        for line in "\n".join(map(str, result.marks)).splitlines():
            show(f"  {line}")
        results.append(result)
    show("Total: {:g} of {:g}".format(*totals(results)))
    plan = Plan.read(folder / FILE)
    hidden = [exercise.name for exercise in plan.points if exercise not in learner.chosen(plan)]
    warn([f"Only your instructor's tests can mark {', '.join(hidden)}."] * bool(hidden))
    warn(Folder.read(folder).stale(plan))
    if any(mark.share < 1 for result in results for mark in result.marks):
        raise typer.Exit(1)


@course.command()
def submit(out: Zip = Path("submission.zip")) -> None:
    """Make the zip to hand in, from the course folder that you are in."""
    from scratchqa.course import learner

    taken, left_out = learner.submit(learner.root_of(Path()), out)
    show(f"Wrote {out}, with {len(taken)} files.")
    for name in left_out:
        show(f"Left out: {name}")


@course.command()
def grade(
    submissions: Annotated[
        Path, typer.Argument(help="A folder with a subfolder or zip a student.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the marks and the feedback.")],
    config: Config = None,
    roster: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The class: Canvas's gradebook, or Moodle's worksheet."),
    ] = None,
    student: Annotated[
        list[str] | None, typer.Option(help="Mark only this name or id, again. May be repeated.")
    ] = None,
) -> None:
    """Mark a class, and merge in what you have entered in the sheet."""
    from scratchqa.course.marks import totals
    from scratchqa.course.plan import Plan
    from scratchqa.course.term.grading import Marking
    from scratchqa.course.term.records import Records
    from scratchqa.course.term.roster import enrolled, students_in

    records = Records.read(out)
    ours = {(out / name).resolve() for name in ("", "marks.csv", *records.files)}
    if ours & {submissions.resolve(), roster and roster.resolve()}:
        raise InputError("The marks would replace this command's own input. Choose another --out.")
    students, strays = students_in(submissions, out)
    warn(f"{name} is neither a folder nor a zip, and is not marked." for name in strays)
    with _sandboxed(Plan.read(config), _NO_SANDBOX) as plan:
        warn([_NO_SEED] * (not plan.seed))
        marking = Marking(plan, records)
        marking.enrol([*students.values(), *(enrolled(roster) if roster else [])])
        for record in marking.mark(list(students.values()), student or []):
            points, out_of = totals(list(record.results.values()))
            show(f"{record.student.name}: {points:g} of {out_of:g}", err=True)
    flagged = sum(bool(score.flags) for score in marking.publish())
    show(f"Begin with {out / 'summary.html'}. Students with flags: {flagged}.")


@course.command()
def gradescope(config: Config = None, out: Zip = Path("autograder.zip")) -> None:
    """Build an autograder for Gradescope."""
    from scratchqa.course.gradescope import build
    from scratchqa.course.plan import Plan
    from scratchqa.course.validation import own_warnings

    plan = Plan.read(config)
    warn([*own_warnings(plan), *[_NO_SEED] * (not plan.seed)])
    build(plan, out)
    show(f"Wrote {out}. It holds the seed, so keep it from students.")


@contextmanager
def _sandboxed(plan: Any, warning: str) -> Iterator[Any]:
    from scratchqa.course.sandbox import Bubblewrap, best_sandbox

    with best_sandbox() as sandbox:
        warn([warning] if warning and not isinstance(sandbox, Bubblewrap) else [])
        yield replace(plan, limits=replace(plan.limits, sandbox=sandbox))


_NO_SANDBOX = (
    "bubblewrap is missing or does not work here, so submitted code can use the network and may "
    "read your files. Install it, or mark in the container that docs/teaching.md describes."
)
_NO_SEED = "With no seed in --config, the inputs are those of 'course check', which students know."
_FORMAT_1 = (
    "This plan has layer_norm as a layer to derive, though its answer is in the package. For a new "
    "course, begin the plan with the line format = 2."
)
