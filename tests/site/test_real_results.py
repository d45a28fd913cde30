"""Where the sample cannot make a lesson's point, its page shows the real data's output."""

import pytest

pytestmark = [pytest.mark.site, pytest.mark.xdist_group("site")]


def test_the_real_output_is_shown_and_named_and_the_samples_is_folded_below_it(site, phone):
    phone.goto((site / "course" / "01_chain_rule.html").as_uri())
    real = phone.locator(".cell", has_text="Real results")
    assert "WikiQA" in real.locator(".cell_output").inner_text()
    assert real.get_by_text("[[350 pounds]]").is_visible()

    sample = phone.locator(".cell", has_text="Show the same on the sample")
    assert not sample.locator("pre").is_visible()
    sample.locator("summary").click()
    assert "The price is 350 pounds." in " ".join(sample.locator("pre").inner_text().split())
    assert phone.get_by_text("Yang, Yih and Meek").is_visible()
