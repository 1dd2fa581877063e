"""Names in a download that can be read in more than one way."""

import zipfile
from zoneinfo import ZoneInfo

import pytest

from autograder.errors import UserError
from autograder.lms.archive import Reader
from autograder.lms.downloads import uploads
from autograder.lms.uploads import Download


@pytest.fixture
def read(tmp_path):
    def read(files, zone="America/New_York", students=(), name="download.zip"):
        contents = files if isinstance(files, dict) else dict.fromkeys(files, "")
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for path, content in contents.items():
                archive.writestr(path, content)
        reader = Reader(tmp_path / name)
        download = Download(reader, ZoneInfo(zone), "lab", {"lab.ipynb"}, students.__contains__)
        with reader.open() as entries:
            return uploads(download, entries), download

    return read


@pytest.mark.parametrize(
    "pair",
    [
        ("JLee.ipynb", "jlee.ipynb"),
        ("JLee/lab.ipynb", "jlee_lab.ipynb"),
        ("strauß.ipynb", "strauss.ipynb"),
        ("007.ipynb", "7.ipynb"),
    ],
)
def test_senders_that_would_become_one_student_are_listed(read, pair):
    found, download = read([*pair, "ada.ipynb"])
    assert [upload.people[0].name for upload in found] == ["ada"]
    assert tuple(path for path, _ in download.reader.left_out) == pair
    assert all("rename one" in reason for _, reason in download.reader.left_out)


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("class.xlsx", ["[Content_Types].xml", "_rels/.rels", "xl/workbook.xml"]),
        ("essay.zip", ["[Content_Types].xml", "word/document.xml"]),
        ("class.ods", ["mimetype", "META-INF/manifest.xml"]),
        ("class.numbers", ["Index/Document.iwa"]),
    ],
)
def test_a_document_is_not_a_download(read, name, files):
    with pytest.raises(UserError, match=f"{name} is a spreadsheet or a document"):
        read(files, name=name)


@pytest.mark.parametrize(
    ("start", "name"),
    [
        ("70412-88301 - Ada Quill- Mar 4, 2027 907 PM - ", "Ada Quill"),
        ("70412-88301 - Ada Quill- Mar 4, 2027 907 PM/", "Ada Quill"),
        ("70412-88301- Ada Quill -Mar 4, 2027 907\u202fPM- ", "Ada Quill"),
        ("70412-88301 - Ada Ruiz - Quill- Mar 4, 2027 907 PM - ", "Ada Ruiz - Quill"),
        ("70412-88301 - Ada Ruiz-Quill - 4 mars 2027 2107/", "Ada Ruiz-Quill"),
        ("70412-88301 - Ada Quill - 4 de marzo de 2027 907 p. m. - ", "Ada Quill"),
        ("70412-88301 - Ada Quill - 2027-03-04 2107 - ", "Ada Quill"),
    ],
)
def test_brightspace(read, start, name):
    (upload,), _ = read([f"{start}lab - 2027 v10.ipynb", "index.html"])
    assert (upload.people[0].name, upload.people[0].ids) == (name, (("brightspace", "70412"),))
    assert f"{upload.time:%F %R}" == "2027-03-05 02:07"
    assert [entry.parts for entry in upload.entries] == [("lab - 2027 v10.ipynb",)]
    assert upload.address == start


@pytest.mark.parametrize("others", [[], ["okorobram_40152_9920544_lab.ipynb"]])
@pytest.mark.parametrize("late", ["", "LATE_"])
@pytest.mark.parametrize("file", ["lab.ipynb", "2027_lab.ipynb", "1_2_lab.ipynb"])
@pytest.mark.parametrize("name", ["1", "100", "group_100", "team_2027", "lab_3_12", "quillada"])
def test_a_number_in_a_canvas_name_is_not_the_user_id(read, name, file, late, others):
    (upload, *_), _ = read([f"{name}_{late}40117_9920031_{file}", *others])
    assert (upload.people[0].name, upload.address) == (name, "40117_9920031")
    assert (upload.entries[0].parts, upload.late) == ((file,), bool(late))


def test_a_canvas_name_that_nothing_settles_is_listed(read):
    name = "quillada_40117_9920031_20271234_lab.ipynb"
    (upload,), download = read([name])
    assert upload.address == "40117_9920031"
    assert "read as from 'quillada', user 40117" in "".join(download.remarks)
    assert not read([name], students={"quillada"})[1].remarks


def blackboard(date):
    start = "Lab_ada_attempt_2027-03-04-21-07-55"
    return {f"{start}.txt": f"Name: Ada (ada)\nDate Submitted: {date}\n", f"{start}_lab.ipynb": ""}


@pytest.mark.parametrize(
    ("date", "utc", "used"),
    [
        ("Thursday, March 4, 2027 9:07:55 PM EST", "05 02:07:55", ""),
        ("Thursday, March 4, 2027 9:07 PM", "05 02:07:55", ""),
        ("Friday, 5 March 2027 02:07:55 o'clock GMT", "05 02:07:55", ""),
        ("Thursday, March 4, 2027 4:07:55 PM EST", "04 21:07:55", "The receipt's time was used."),
        ("Friday, March 5, 2027 9:30:10 PM", "06 02:30:10", "The receipt's time was used."),
        ("soon", "05 02:07:55", "The time in the file's name was used."),
    ],
)
def test_a_blackboard_name_and_its_receipt(read, date, utc, used):
    (upload,), download = read(blackboard(date))
    assert f"{upload.time:%d %T}" == utc
    listed = [remark for remark in download.remarks if "Lab_ada" in remark]
    assert [remark.rpartition(". ")[2] for remark in listed] == ([used] if used else [])


def test_an_ambiguous_zone_is_read_only_where_the_course_uses_it(read):
    receipt = blackboard("Thursday, March 4, 2027 9:07:55 PM CST")
    folder = {"ada/lab/lab.ipynb": "", "ada/lab/timestamp.txt": "2027-03-04 21:07:55.000000 CST"}
    for files in (receipt, folder):
        (upload,), _ = read(files, zone="Asia/Shanghai")
        assert f"{upload.time:%d %T}" == "04 13:07:55"
        with pytest.raises(UserError, match="CST may mean"):
            read(files, zone="Europe/Berlin")
