"""`scratchqa course`. Its modules load only when one of its commands runs."""

from pathlib import Path
from typing import Annotated

import typer

from scratchqa.cli.printing import show, warn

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
    show(f"Wrote {written} files. Begin with {folder / 'README.md'}, and open the lessons with:")
    show(f'  jupyter lab "{folder.as_posix()}" --LabApp.default_url=/lab/tree/lessons')


@course.command()
def validate(config: Config = None) -> None:
    """Mark the solutions and the empty starters, before you release an assignment."""
    from scratchqa.course.instructor.plan import Plan
    from scratchqa.course.instructor.validation import custom_warnings, validated
    from scratchqa.course.sandbox.confinement import best_sandbox

    plan = Plan.read(config)
    with best_sandbox() as sandbox:
        plan = plan.within(sandbox)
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
    from scratchqa.course.student.marked_files import choices

    results, folder = [], root_of(Path())
    plan = plan_of(folder)
    notes = choices(folder, plan)
    for result in self_check.check(folder, names or ()):
        show(f"{result.exercise}: {result.points:g} of {result.out_of:g}")
        if result.exercise in notes:
            show(f"  {notes[result.exercise]}")
        for line in "\n".join(map(str, result.marks)).splitlines():
            show(f"  {line}")
        results.append(result)
    show("Total: {:g} of {:g}".format(*totals(results)))
    if hidden := [e.name for e in plan.points if e not in self_check.chosen(plan)]:
        warn([f"Only your instructor's tests can mark {', '.join(hidden)}."])
    warn(Folder.read(folder).stale(plan))
    if any(mark.share < 1 for result in results for mark in result.marks):
        raise typer.Exit(1)


@course.command()
def submit(out: Zip = Path("submission.zip")) -> None:
    """Make the zip to hand in, from the course folder that you are in."""
    from scratchqa.course.instructor.plan import FILE, Plan
    from scratchqa.course.student import submission_zip
    from scratchqa.course.student.folder import root_of
    from scratchqa.course.student.marked_files import choices

    folder = root_of(Path())
    plan = Plan.read(folder / FILE)
    taken, left_out = submission_zip.submit(folder, plan, out)
    show(f"Wrote {out}, with {len(taken)} files.")
    for choice in choices(folder, plan).values():
        show(str(choice))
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
        typer.Option(metavar="FILE", help="Canvas's gradebook, Moodle's worksheet, or your list."),
    ] = None,
    student: Annotated[
        list[str] | None, typer.Option(help="Mark only this name or id, again. May be repeated.")
    ] = None,
    plan_changed: Annotated[
        bool,
        typer.Option("--plan-changed", help="The same assignment has a new title or exercises."),
    ] = False,
    no_sandbox: Annotated[
        bool,
        typer.Option("--no-sandbox", help="Run submitted code even where it can read your files."),
    ] = False,
) -> None:
    """Mark a class, and merge in what you have entered in the sheet."""
    from scratchqa.course.instructor import grading
    from scratchqa.course.instructor.records import Record
    from scratchqa.course.marking.marks import totals
    from scratchqa.course.sandbox.confinement import best_sandbox, safe_sandbox

    def progress(record: Record) -> None:
        points, out_of = totals(record.results.values())
        show(f"{record.student.name}: {points:g} of {out_of:g}", err=True)

    request = grading.Request(submissions, out, config, roster, student or (), plan_changed)
    with best_sandbox() if no_sandbox else safe_sandbox() as sandbox:
        report = grading.grade(request, sandbox, progress)
    of_students = [f"{s.label}: {doubt}." for s in report.scores for doubt in s.doubts]
    warn([*report.doubts, *report.notes, *of_students][:20])
    if not report.is_final:
        show(f"Marks that need a person: {len(report.waiting)}. No file to import is written yet.")
    flagged = sum(bool(s.doubts or s.to_enter or s.flags) for s in report.scores)
    show(f"Begin with {out / 'summary.html'}. Students with flags: {flagged}.")


@course.command()
def gradescope(config: Config = None, out: Zip = Path("autograder.zip")) -> None:
    """Build an autograder for Gradescope."""
    from scratchqa.course.instructor.gradescope import build
    from scratchqa.course.instructor.plan import NO_SEED, Plan
    from scratchqa.course.instructor.validation import custom_warnings

    plan = Plan.read(config)
    warn(custom_warnings(plan))
    if not plan.seed:
        warn([NO_SEED])
    build(plan, out)
    show(f"Wrote {out}. It holds the seed, so keep it from students.")
