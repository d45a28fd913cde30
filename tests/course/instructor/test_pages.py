"""The pages, in a real browser."""

import io
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from matplotlib.figure import Figure

from scratchqa.course.instructor.markdown import rendered
from tests.course.instructor.classes import CANVAS, HALF, RIGHT, WRITTEN, edit, packed, put

ANSWERS = r"""## Question 1
The **gate** $t = \sigma(xW)$ mixes two paths, at \(O(n)\) cost:

$$\frac{\partial y}{\partial x} = (1 - t) + \sum_i t_i \, h'(x)$$

1. The carry is `d_y * (1 - t)`.
2. The rest goes through $h$. It costs $5 or $6.

## Question 2
| rate | loss |
|---|---|
| 0.1 | 0.42 |

![The loss](figures/loss.png)
"""
# Each address is of a file that the test owns, so a fetch would show, and would reach nothing else.
HOSTILE = r"""## Question 1
<script>document.title = "ran"</script><img src="bait.png" onerror="document.title = 'ran'">
![x](bait.png) [click](javascript:document.title='ran') <iframe src="bait.png"></iframe>
$\text{<img src=bait.png>}$ $\href{javascript:document.title='ran'}{x}$ $\frac{$
$\style{background:url(bait.png)}{x}$ ![](drawing.svg) </div></section><style>* { display: none }
"""
DRAWING = """<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">
<script>top.document.title = "ran"</script><image href="../bait.png"/></svg>"""
LOOK = """() => ({
    links: [...document.links].map(link => link.href),
    ids: [...document.querySelectorAll("[id]")].map(part => part.id),
    pictures: [...document.images].map(picture => picture.naturalWidth),
    active: document.querySelectorAll("script, iframe, [onerror], [style], body style").length,
    overflow: document.documentElement.scrollWidth - innerWidth,
})"""


@pytest.fixture
def marks(grade):
    (figure := Figure(figsize=(3, 2))).subplots().plot([3, 1, 0.4])
    figure.savefig(picture := io.BytesIO(), format="png")
    ann = {"tanh.py": RIGHT, "answers.md": ANSWERS, "figures/loss.png": picture.getvalue()}
    files = {
        "doeann_11_1_submission.zip": packed({"foundations/tanh.py": HALF}),
        "doeann_11_2_submission-1.zip": packed({f"foundations/{k}": x for k, x in ann.items()}),
        "libo_12_3_work.zip": packed(
            {"tanh.py": HALF, "answers.md": HOSTILE, "drawing.svg": DRAWING}
        ),
        "wucy_13_4_work.zip": packed({"tanh.py": RIGHT})[:99],
        "wucy_13_5_answers.docx": "",
    }
    put(files, "export")
    roster = CANVAS + '"Doe, Ann",11,A\n"Li, Bo #<b>",12,A\n"Wu, Cy",13,A\n"Ng, Di",14,A\n'
    put({"plan.toml": WRITTEN, "class.csv": roster, "marks/bait.png": picture.getvalue()})
    grade()
    edit("Li, Bo #<b>", tanh="1.5", foundations__1="1", comment="Check line 8.")
    grade()
    return Path("marks").resolve()


@pytest.mark.site
def test_the_pages_link_to_each_other_and_run_and_fetch_nothing_of_a_students(marks, page):
    fetched, seen = [], {}
    page.on("request", lambda request: fetched.append(request.url))
    for path in marks.rglob("*.html"):
        page.goto(path.as_uri())
        seen[path] = found = page.evaluate(LOOK)
        assert (page.title() != "ran", found["active"], found["overflow"]) == (True, 0, 0), path
        assert all(found["pictures"])
    assert not [url for url in fetched if "bait" in url or not url.startswith(marks.as_uri())]
    targets = {
        path: [(Path(unquote(url.path)), url.fragment) for url in map(urlsplit, found["links"])]
        for path, found in seen.items()
    }
    for file, anchor in (target for some in targets.values() for target in some):
        assert anchor in seen[file]["ids"] if anchor else file.is_file()
    assert {file for file, _ in targets[marks / "summary.html"]} >= seen.keys()

    page.goto((marks / "summary.html").as_uri())
    assert page.locator("h2").first.inner_text() == "What needs a person"
    page.get_by_role("link", name="answers", exact=True).first.click()
    assert page.locator(":target").inner_text().startswith("Doe, Ann")
    above, below = (part.bounding_box() for part in page.locator("mfrac > *").all())
    assert above["y"] + above["height"] <= below["y"]
    assert page.locator("img[alt='The loss']").count() == page.locator(".answer table").count() == 1
    assert "<script>document.title" in page.locator(".answer").nth(1).inner_text()


@pytest.mark.parametrize("line", HOSTILE.splitlines()[1:])
def test_markup_in_an_answer_stays_text(line):
    html = rendered(line, {})
    assert not [
        tag for tag in ("<script", "<img", "<a ", "<style", 'href="', 'style="') if tag in html
    ]
