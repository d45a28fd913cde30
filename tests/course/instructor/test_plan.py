import pytest

from scratchqa import InputError
from scratchqa.course.instructor.plan import Plan
from tests.course.solutions import write


def read(folder, text, encoding="utf-8"):
    (folder / "plan.toml").write_bytes(text.encode(encoding))
    return Plan.read(folder / "plan.toml")


def test_exercises_add_to_assignments_and_set_their_points(tmp_path):
    text = 'assignments = ["xnet"]\r\n[exercises]\r\ncompare = 0.5\r\ngru = 9\r\n'
    points = {e.name: worth for e, worth in read(tmp_path, text, "utf-8-sig").points.items()}
    assert (len(points), points["compare"], points["gru"], points["layer_norm"]) == (6, 0.5, 9, 4)


def test_an_exercise_that_is_worth_nothing_stays_and_one_that_is_false_goes(tmp_path):
    plan = read(tmp_path, "[exercises]\ntanh = 0\nlinear = false")
    assert {e.name: worth for e, worth in plan.points.items()} == {"tanh": 0}


def test_a_plan_that_is_handed_on_keeps_all_but_its_seed(tmp_path):
    plan = read(tmp_path, 'seed = "très \\"secret\\""\nseconds = 5\n[exercises]\ntanh = 3')
    public, private = (
        Plan.read(write(tmp_path, plan.files(private)) / "course.toml") for private in (False, True)
    )
    assert private == plan
    assert public == Plan(plan.points, "", plan.variant, plan.limits, plan.edition)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sede = 1", "seed"),
        ("[exercises]\ntahn = 1", "tanh"),
        ('assignments = ["x-net"]', "xnet"),
        ('assignments = "xnet"', "a list of names"),
        ("[exercises]\ntanh = -1", "from 0 up"),
        ("[exercises]\ntanh = nan", "from 0 up"),
        ('[exercises]\ntanh = 1\nseed = "a"', "above"),
        ("seconds = 0", "seconds"),
        ("[exercises]\nmine.py = 1", "in quotes"),
        ('[exercises]\n"mine.py" = 1', "mine.py"),
        ("[exercises]", "picks no exercise"),
        ("format = 4", "newer"),
        ("seed = ", "not TOML"),
        ('deadline = "tomorrow"', "a local date and time"),
        ("deadline = 2027-02-01T23:59:00Z", "no offset"),
        ("[extensions]\nann = 3", "ann must be"),
        ("[exercises]\ntanh = true", "tanh: points must be"),
        ('[exercises]\n"mine.py" = { write = ["f"] }', "mine.py: points must be .* missing"),
        ('[exercises]\n"mine.py" = { points = 1, wirte = [] }', "Did you mean 'write'"),
        ('[exercises]\n"mine.py" = { points = 1, write = "f" }', "write must be a list"),
        ('[exercises]\n"mine.py" = { points = 1, edges = ["big"] }', "'large inputs'"),
        ("late_penalty = 10", "write 0.1"),
        ('visibility = "after_due"', "after_due_date"),
    ],
)
def test_a_mistake_in_a_plan_is_named(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("line", "points", "parts"),
    [
        ("", {"additive_attention": 4, "layer_norm": 4}, ["backward"]),
        ("format = 1", {"additive_attention": 4, "layer_norm": 4}, ["backward"]),
        (
            "format = 2",
            {"layer_norm": 2, "additive_attention": 4, "sparsemax_pool": 4},
            ["forward", "backward"],
        ),
    ],
)
def test_a_released_plan_keeps_its_points_and_columns(line, points, parts, tmp_path):
    plan = read(tmp_path, f'{line}\nassignments = ["xnet"]')
    for each in (plan, Plan.read(write(tmp_path, plan.files()) / "course.toml")):
        assert [(e.name, worth) for e, worth in each.points.items()][2:-1] == [*points.items()]
        assert [list(e.parts) for e in each.points if e.name == "layer_norm"] == [parts]
