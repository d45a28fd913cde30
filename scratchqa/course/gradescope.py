"""Gradescope: the autograder's zip, and what runs inside it."""

import json
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

from scratchqa.course.exercises import Hunt
from scratchqa.course.plan import Plan, Result
from scratchqa.course.submissions import Submission

SECONDS = 450  # for all children together, of the 600 after which Gradescope scores zero
MEGABYTES = 500  # for one child, of the container's 768

_PACKAGE = Path(__file__).parents[1]


def build(plan: Plan, out: Path) -> None:
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in ("setup.sh", "run_autograder"):
            script = zipfile.ZipInfo(name)
            script.create_system, script.external_attr = 3, 0o100755 << 16  # Unix, executable
            archive.writestr(script, (_PACKAGE / "course" / "templates" / name).read_text("utf-8"))
        for name, text in within_limits(plan).files(private=True).items():
            archive.writestr(name, text)
        for path in sorted(_PACKAGE.rglob("*.py")):
            archive.write(path, path.relative_to(_PACKAGE.parent))


def within_limits(plan: Plan) -> Plan:
    """Even if every child hangs: one to answer, one to diagnose, and one for a hunt's test."""
    children = sum(2 + isinstance(exercise, Hunt) for exercise in plan.points)
    seconds = min(plan.limits.seconds, SECONDS // children)
    megabytes = min(plan.limits.megabytes, MEGABYTES)
    return replace(plan, limits=replace(plan.limits, seconds=seconds, megabytes=megabytes))


def run(root: Path, user: str) -> None:
    """Each run has a container of its own, so the seed's file can go before any code is run."""
    plan = Plan.read(root / "source" / "course.toml")
    (root / "source" / "course.toml").unlink()
    plan = replace(plan, limits=replace(plan.limits, user=user or None))
    submission = Submission.read(root / "submission")
    tests = [_test(plan.result(exercise, submission)) for exercise in plan.points]
    (root / "results").mkdir(exist_ok=True)
    report = {"tests": tests, "test_output_format": "text", "stdout_visibility": "hidden"}
    (root / "results" / "results.json").write_text(json.dumps(report, indent=2), "utf-8")


def _test(result: Result) -> dict[str, object]:
    return {
        "name": result.exercise,
        "score": result.points,
        "max_score": result.out_of,
        "status": "passed" if result.points == result.out_of else "failed",
        "output": "\n".join(map(str, result.marks))[:10_000],
    }


if __name__ == "__main__":
    run(Path(sys.argv[1]), sys.argv[2])
