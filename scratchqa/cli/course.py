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
    """Write a folder of lessons and assignments, or upgrade one. None of your work is lost."""
    from scratchqa.course.instructor.plan import FILE, Plan
    from scratchqa.course.instructor.validation import custom_warnings
    from scratchqa.course.migration import plan_warnings
    from scratchqa.course.student.folder import Folder

    plan = Plan.read(config or next(folder.glob(FILE), None))
    warn(custom_warnings(plan))
    if config:
        warn(plan_warnings(list(plan.points)))
    written, notes = Folder.read(folder).start(plan, student)
    warn(notes)
    show(f"Wrote {written} files. Begin with {folder / 'README.md'}")


@course.command()
def validate(config: Config = None) -> None:
    """Mark the solutions and the empty starters, before you release an assignment."""
    from scratchqa.course.instructor.plan import Plan
    from scratchqa.course.instructor.validation import custom_warnings, validated

    with _sandboxed(Plan.read(config), warning="") as plan:
        warn(custom_warnings(plan))
        for exercise in plan.points:
            show(validated(plan, exercise))


@course.command()
def check(
    names: Annotated[
        list[str] | None, typer.Argument(help="Exercises or assignments. By default, all.")
    ] = None,
) -> None:
    """Mark the course folder that you are in."""
    from scratchqa.course.marking.marks import totals
    from scratchqa.course.student import self_check
    from scratchqa.course.student.folder import Folder, plan_of, root_of

    results, folder = [], root_of(Path())
    for result in self_check.check(folder, names or ()):
        show(f"{result.exercise}: {result.points:g} of {result.out_of:g}")
        for line in "\n".join(map(str, result.marks)).splitlines():
            show(f"  {line}")
        results.append(result)
    show("Total: {:g} of {:g}".format(*totals(results)))
    plan = plan_of(folder)
    if hidden := [e.name for e in plan.points if e not in self_check.chosen(plan)]:
        warn([f"Only your instructor's tests can mark {', '.join(hidden)}."])
    warn(Folder.read(folder).stale(plan))
    if any(mark.share < 1 for result in results for mark in result.marks):
        raise typer.Exit(1)


@course.command()
def submit(out: Zip = Path("submission.zip")) -> None:
    """Make the zip to hand in, from the course folder that you are in."""
    from scratchqa.course.student import submission_zip
    from scratchqa.course.student.folder import root_of

    taken, left_out = submission_zip.submit(root_of(Path()), out)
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
    from scratchqa.course.instructor.marks_folder import Marking
    from scratchqa.course.instructor.plan import Plan
    from scratchqa.course.instructor.records import Records
    from scratchqa.course.instructor.roster import enrolled, students_in
    from scratchqa.course.marking.marks import totals

    records = Records.read(out)
    ours = {(out / name).resolve() for name in ("", "marks.csv", *records.files)}
    if ours & {submissions.resolve(), roster and roster.resolve()}:
        raise InputError("The marks would replace this command's own input. Choose another --out.")
    students, strays = students_in(submissions, out)
    warn(f"{name} is neither a folder nor a zip, and is not marked." for name in strays)
    with _sandboxed(Plan.read(config), _NO_SANDBOX) as plan:
        if not plan.seed:
            warn([_NO_SEED])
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
    from scratchqa.course.instructor.gradescope import build
    from scratchqa.course.instructor.plan import Plan
    from scratchqa.course.instructor.validation import custom_warnings

    plan = Plan.read(config)
    warn(custom_warnings(plan))
    if not plan.seed:
        warn([_NO_SEED])
    build(plan, out)
    show(f"Wrote {out}. It holds the seed, so keep it from students.")


@contextmanager
def _sandboxed(plan: Any, warning: str) -> Iterator[Any]:
    from scratchqa.course.sandbox.confinement import Bubblewrap, best_sandbox

    with best_sandbox() as sandbox:
        if warning and not isinstance(sandbox, Bubblewrap):
            warn([warning])
        yield replace(plan, limits=replace(plan.limits, sandbox=sandbox))


_NO_SANDBOX = (
    "bubblewrap is missing or does not work here, so submitted code can use the network and may "
    "read your files. Install it, or mark in the container that docs/teaching.md describes."
)
_NO_SEED = "With no seed in --config, the inputs are those of 'course check', which students know."
