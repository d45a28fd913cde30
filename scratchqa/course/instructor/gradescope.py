"""Gradescope: the autograder's zip, and what runs inside it."""

import json
import sys
import time
import zipfile
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from scratchqa.course.instructor.plan import FILE, Plan
from scratchqa.course.marking.marks import Result
from scratchqa.course.marking.submissions import Submission
from scratchqa.course.sandbox.bytecode import PACKAGE
from scratchqa.course.sandbox.confinement import OtherUser, best_sandbox
from scratchqa.course.sandbox.parent import Killed
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import replacing, write_text

SECONDS = 540  # for all exercises together, of the 600 after which Gradescope scores zero
RESERVED = 5  # seconds that are kept for each exercise still to come
MEGABYTES = 500  # for one child, of the container's 768
_TEMPLATES = Path(__file__).parent / "templates"
_CHILDREN = 3  # of one exercise, at most: to answer, to diagnose, and for a hunt's test


def build(plan: Plan, out: Path) -> None:
    if out.suffix.lower() != ".zip":
        raise InputError(f"{out} is not the name of a zip. End it with .zip.")
    with (
        replacing(out) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for name in ("setup.sh", "run_autograder"):
            script = zipfile.ZipInfo(name)
            script.create_system, script.external_attr = 3, 0o100755 << 16  # Unix, executable
            archive.writestr(script, (_TEMPLATES / name).read_text("utf-8"))
        needs = [line for line in metadata.requires("scratchqa") or () if "extra ==" not in line]
        archive.writestr("requirements.txt", "\n".join([*needs, "pytest", "hypothesis"]))
        for name, text in plan.files(private=True).items():
            archive.writestr(name, text)
        for path in sorted(PACKAGE.rglob("*.py")):
            archive.write(path, path.relative_to(PACKAGE.parent))


def within_limits(plan: Plan, seconds_left: float, exercises_left: int) -> Plan:
    """An exercise may take the time that later ones can spare, even if its children all hang."""
    spare = (seconds_left - RESERVED * (exercises_left - 1)) / _CHILDREN
    limits = replace(
        plan.limits, megabytes=min(plan.limits.megabytes, MEGABYTES), wall_seconds=spare
    )
    return replace(plan, limits=limits)


def run(root: Path) -> None:
    """Each submission has private inputs of its own, so feedback on one is no use to the next."""
    end, plan = time.monotonic() + SECONDS, Plan.read(root / "source" / FILE)
    about = root / "submission_metadata.json"
    number = json.loads(about.read_bytes())["id"] if about.exists() else ""
    submission = Submission.read({"submission": root / "submission"})
    tests: list[dict[str, object]] = []
    (root / "source").chmod(0o700)
    with best_sandbox() as sandbox:
        if not isinstance(sandbox, OtherUser):
            raise SystemExit(
                "Submitted code could read the plan. Run this as root, as Gradescope does."
            )
        plan = replace(plan, seed=f"{plan.seed} {number}").within(sandbox)
        for exercise in plan.points:
            limited = within_limits(plan, end - time.monotonic(), len(plan.points) - len(tests))
            tests.append(_test(limited.result(exercise, submission)))
    report = {"tests": tests, "test_output_format": "text", "stdout_visibility": "hidden"}
    text = json.dumps(report | {"visibility": plan.terms.visibility}, indent=2)
    write_text(root / "results" / "results.json", text)


def _test(result: Result) -> dict[str, object]:
    return {
        "name": result.exercise,
        "score": result.points,
        "max_score": result.out_of,
        "status": "passed" if result.points == result.out_of else "failed",
        "output": "\n".join(map(str, result.marks))[:10_000],
    }


if __name__ == "__main__":
    try:
        run(Path(sys.argv[1]))
    except Killed as error:  # with no results, Gradescope tells the student that the run failed
        raise SystemExit(f"{error} Run the autograder again.") from None
