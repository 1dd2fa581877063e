"""Times in other languages and zones, in timestamps and in the names of exchange entries."""

import zoneinfo
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from babel.dates import format_datetime

from autograder.lms.archive import Reader
from autograder.lms.foreign_dates import LANGUAGES
from autograder.lms.inbound import inbound
from autograder.lms.times import read_time, read_timestamp_text

NEW_YORK, SHANGHAI = ZoneInfo("America/New_York"), ZoneInfo("Asia/Shanghai")
NBGRADER = "%Y-%m-%d %H:%M:%S.%f %Z"
MOMENT = datetime(2021, 3, 4, 21, 7, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "quinta-feira, 4 mar. 2021, 21:07",
        "quinta, 4 de março de 2021 às 21:07",
        "Thursday, 4 de March de 2021, 21:07",
        "jueves, 4 de marzo de 2021, 9:07 p. m.",
        "jeudi 4 mars 2021, 21 h 07",
        "Donnerstag, 4. März 2021, 21:07 Uhr",
        "Donnerstag, 04.03.2021 22:07 CET",
        "torstai 4. maaliskuuta 2021, 21.07",
        "четверг, 4 марта 2021, 21:07",
        "2021. március 4., csütörtök, 21:07",
        "2021年 03月 4日(木曜日) 21:07",
        "2021년 3월 4일 목요일 오후 9:07",
        "Thứ Năm, 4 tháng 3 2021, 9:07 CH",
        "الخميس، ٤ مارس ٢٠٢١، ٩:٠٧ م",
    ],
)
def test_a_date_in_another_language(text):
    assert read_time(text, UTC) == MOMENT


@pytest.mark.parametrize("language", LANGUAGES.split())
def test_every_month_of_every_language(language):
    for month in range(1, 13):
        moment = MOMENT.replace(month=month)
        text = format_datetime(moment, "EEEE, d MMMM y, HH:mm", locale=language)
        assert read_time(text, UTC) == moment, text


def test_a_day_that_is_spelt_like_a_month():
    assert read_time("mar, 4 may 2021, 21:07", UTC) == MOMENT.replace(month=5)
    assert read_time("mar, 2 mar 2021, 21:07", UTC) == MOMENT.replace(day=2)


@pytest.mark.parametrize(
    "text",
    [
        "4 listopada 2021, 21:07",  # November in Polish, October in Croatian
        "4 de marzo de 2021, 9:07 de la noche",
        "4 มีนาคม 2564, 21:07",
        "quinta-feira, 4 de março de 2021",
        "31 de fevereiro de 2021, 21:07",
    ],
)
def test_a_doubtful_date_is_refused(text):
    with pytest.raises(ValueError, match="Write it like"):
        read_time(text, UTC)


@pytest.mark.parametrize("month", [1, 7])
def test_a_timestamp_from_any_zone_is_read_rightly_or_refused(month):
    moment, refused = MOMENT.replace(month=month), set()
    for name in zoneinfo.available_timezones():
        local = moment.astimezone(ZoneInfo(name))
        text = local.strftime(NBGRADER)
        assert read_timestamp_text(text, ZoneInfo(name)) == moment, name
        if name in ("America/Havana", "Cuba"):
            continue  # Cuba shares its names with US Central time, an hour away
        try:
            assert read_timestamp_text(text, NEW_YORK) == moment, name
        except ValueError:
            refused.add(local.tzname())
    assert {"CST", "IST"} <= refused <= {"AST", "BST", "CST", "IST", "PST", "SST"}


@pytest.mark.parametrize(
    "text",
    [
        "2021-03-04 21:07:00\n",
        "2021-03-04T21:07",
        "2021-03-05 01:07:00.000000 +04",
        "2021-03-04 16:07:00 America/New_York",
        "2021-03-05 05:07:00.000000 CST",
    ],
)
def test_spellings_of_a_timestamp(text):
    assert read_timestamp_text(text, ZoneInfo("America/Chicago"), SHANGHAI) == MOMENT


@pytest.mark.parametrize(
    "text", ["", "2021-13-04 21:07:00 UTC", "2021-03-04 21:07:00 XYZ", "0001-01-01 00:00:00 JST"]
)
def test_a_bad_timestamp(text):
    with pytest.raises(ValueError, match="Write it like"):
        read_timestamp_text(text, UTC)


def test_irish_summer_time_is_not_assumed_in_winter():
    with pytest.raises(ValueError, match=r"IST may mean \+0100 or \+0200 or \+0530"):
        read_timestamp_text("2021-01-04 21:07:00 IST", ZoneInfo("Europe/Dublin"))


def collected(tmp_path, names, **settings):
    reader = Reader(tmp_path / "course/inbound")
    for name in names:
        (reader.source / name).mkdir(parents=True)
        (reader.source / name / "timestamp.txt").touch()
        (reader.source / name / "lab.ipynb").touch()
    uploads, _ = inbound(reader, "lab", NEW_YORK, True, (), **settings)
    return [upload.time for upload in uploads], [reason for _, reason in reader.left_out]


@pytest.mark.parametrize("ending", ["", "+abcdefgh-_12"])
@pytest.mark.parametrize("zone", ["Asia/Shanghai", "Asia/Kolkata", "Asia/Tokyo", "Asia/Dubai"])
@pytest.mark.parametrize(
    "form", [NBGRADER, "%Y-%m-%dT%H:%M:%S%z", "%d-%m-%Y %H:%M %Z", "%Y-%m-%d %H:%M:%S"]
)
def test_an_exchange_entry_is_read_as_nbgrader_wrote_it(tmp_path, zone, form, ending):
    name = f"ada+lab+{MOMENT.astimezone(ZoneInfo(zone)):{form}}{ending}"
    found = collected(tmp_path, [name], exchange_zone=ZoneInfo(zone), timestamp_format=form)
    assert found == ([MOMENT], [])


def test_the_time_of_writing_settles_the_zone_of_a_students_own_machine(tmp_path):
    now = datetime.now(UTC) - timedelta(seconds=5)
    name = f"ada+lab+{now.astimezone(SHANGHAI):{NBGRADER}}+abcdefgh-_12"
    assert collected(tmp_path, [name], exchange_zone=ZoneInfo("America/Chicago")) == ([now], [])


def test_an_entry_whose_zone_nothing_settles_is_listed(tmp_path):
    times, reasons = collected(tmp_path, ["ada+lab+2021-03-04 21:07:00.000000 CST+abcdefgh-_12"])
    assert times == []
    assert "CST may mean -0600 or +0800" in reasons[0]


def test_accounts_that_differ_only_in_case_are_listed(tmp_path):
    names = [f"{who}+lab+{MOMENT:{NBGRADER}}" for who in ("JLee", "jlee", "ada")]
    times, reasons = collected(tmp_path, names)
    assert times == [MOMENT]
    assert len(reasons) == 2 and "JLee and jlee" in reasons[0]
