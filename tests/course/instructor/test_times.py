"""Times, as spreadsheets and Moodle write them."""

from datetime import datetime

import pytest

from scratchqa.course.instructor.times import times_in
from scratchqa.utils.errors import InputError


@pytest.mark.parametrize(
    "cell",
    [
        "2027-02-03T21:05",
        "2027/2/3 21:05",
        "03.02.27 21:05",
        "3.2.2027, 21:05:00",
        "46421.87847",
        "46421,87847",
        "Wednesday, 3 February 2027, 9:05 PM",
        "Wednesday, February 3, 2027, 9:05\u202fPM",
        "Mittwoch, 3. Februar 2027, 21:05",
        "mercredi 3 février 2027, 21:05",
        "miércoles, 3 de febrero de 2027, 21:05",
    ],
)
def test_a_time_with_one_reading_is_read(cell):
    assert times_in({"A1": cell, "A2": "-", "A3": ""}) == {"A1": datetime(2027, 2, 3, 21, 5)}


@pytest.mark.parametrize(("other", "month"), [("1/29/27 8:00 AM", 2), ("29/01/2027 08:00", 3)])
def test_the_other_dates_of_a_column_settle_the_order_of_day_and_month(other, month):
    assert times_in({"A1": "02/03/27 9:05 PM", "A2": other})["A1"].month == month


@pytest.mark.parametrize("others", [[], ["2027-01-29", "5/5/27"], ["1/29/27", "29/1/27"]])
def test_a_date_with_two_readings_is_refused_by_its_cell(others):
    with pytest.raises(InputError, match=r"^A1 .* 2027-02-03 09:00 or 2027-03-02 09:00"):
        times_in({"A1": "2/3/27 9:00"} | dict(enumerate(others)))


@pytest.mark.parametrize("cell", ["yesterday", "5", "3 February", "31/31/27", "2027-02-03 09:00Z"])
def test_what_is_no_local_time_is_refused(cell):
    with pytest.raises(InputError, match="A1 must be a local time"):
        times_in({"A1": cell})
