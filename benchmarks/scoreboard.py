"""A table of test scores, in which every row is judged against the first."""

from collections.abc import Mapping, Sequence

from runs import Run, test_set, train_all
from scratchqa.evaluation.bootstrap import mean_over, paired_intervals
from scratchqa.tasks.task import Measure
from tables import publish

SHOWN = {"R@1": ["R@1", "R@2", "MRR"]}  # with one right reply, MAP is MRR and P@1 is R@1


def scoreboard(
    name: str, runs: Mapping[str, Sequence[Run]], others: Mapping[str, Measure] | None = None
) -> None:
    """Publish the runs of each label, one for each seed; then the other scorers, if any."""
    train_all(run for seeds in runs.values() for run in seeds)
    test = test_set(next(iter(runs.values()))[0].data)
    rows = {label: [run.measure() for run in seeds] for label, seeds in runs.items()}
    rows |= {label: [measure] for label, measure in (others or {}).items()}
    first, table = next(iter(rows.values())), []
    main, *rest = first[0](test.everything)
    metrics = SHOWN.get(main, [main, *rest])
    for label, measures in rows.items():
        means = mean_over(measures, test.everything)
        seeds = ", ".join(f"{measure(test.everything)[main]:.3f}" for measure in measures)
        lead = "" if measures is first else _lead(first, measures, len(test.everything), main)
        trained = [seeds, lead, _cost(runs[label][0])] if label in runs else ["", lead, ""]
        table.append([label, *(f"{means[metric]:.3f}" for metric in metrics), *trained])
    publish(name, ["", *metrics, "each seed", "first row's lead", "training"], table)


def _lead(a: Sequence[Measure], b: Sequence[Measure], examples: int, metric: str) -> str:
    """Its 95% interval, in bold if that leaves out zero."""
    low, high = paired_intervals(a, b, examples)[metric]
    span = f"{low:+.3f} to {high:+.3f}"
    return span if low <= 0 <= high else f"**{span}**"


def _cost(run: Run) -> str:
    cost = run.cost()
    return f"{cost['cpu seconds']:.0f} s, {cost['bytes'] / 1e9:.1f} GB"
