"""Class lists, worksheets and gradebooks: their columns in any language, and as workbooks."""

import csv
import io
import itertools
from datetime import UTC, date, datetime, time

import msgspec
import openpyxl
import pytest

from autograder.errors import UserError
from autograder.lms import workbook
from autograder.lms.allowances import Allowance, read_allowances
from autograder.lms.gradebooks import NoColumn, find_column
from autograder.lms.people import Directory, Person, named
from autograder.lms.sheets import distinct, read_sheet, read_times


@pytest.fixture
def sheet(tmp_path):
    def sheet(content, **headings):
        if not isinstance(content, str):
            text = io.StringIO()
            csv.writer(text).writerows(content)
            content = text.getvalue()
        (tmp_path / "sheet.csv").write_bytes(content.encode())
        return read_sheet(tmp_path / "sheet.csv", headings)

    return sheet


def march(day, hour=17):
    return datetime(2026, 3, day, hour, tzinfo=UTC)


EXTENSION = "Extension granted until: Thursday, 12 March 2026, 5:00 PM"


def english(status, due=""):
    return [
        ["Identifier", "Email address", "Status", "Due date"],
        ["Participant 1", "", status, due],
    ]


@pytest.mark.parametrize(
    ("status", "due", "deadline", "draft"),
    [
        ("Submitted for grading - 2 days 3 hours late - Graded", "", None, False),
        (f"Submitted for grading - {EXTENSION}", "", march(12), False),
        (f"Submitted for grading -  - {EXTENSION} - ", "10 March 2026, 5:00 PM", march(12), False),
        (
            f"Submitted for grading - {EXTENSION}",
            "Friday, 13 March 2026, 5:00 PM",
            march(13),
            False,
        ),
        ("No submission - Assignment is overdue by: 1 day", "2026-03-13 17:00", march(13), False),
        (f"Draft (not submitted) - {EXTENSION}", "-", march(12), True),
        ("Reopened - Graded", "", None, True),
        ("草稿（尚未繳交） - 寬延繳交日期到：2026年 03月 12日(週四) 17:00", "", march(12), True),
    ],
)
def test_allowances(sheet, status, due, deadline, draft):
    found = read_allowances(sheet(english(status, due)), UTC)
    assert list(found.values()) == [Allowance(deadline, draft)]


@pytest.mark.parametrize(
    ("status", "due"),
    [
        ("Submitted for grading - Extension granted until: next week", ""),
        ("Submitted for grading - Extension granted until:", ""),
        ("Submitted for grading - Extension granted until: 03/04/26 17:00", ""),
        ("Submitted for grading - Hidden until: 12 March 2026, 5:00 PM", ""),
        ("Enviado - Prazo: 12 Brumário 2026, 17:00", ""),
        ("Submitted for grading", "12 March 2026"),
    ],
)
def test_a_deadline_that_cannot_be_read_is_never_ignored(sheet, status, due):
    with pytest.raises(UserError, match="sheet.csv, line 2"):
        read_allowances(sheet(english(status, due)), UTC)


PORTUGUESE = (
    '\ufeffIdentificador,"Nome completo","Endereço de email",Status,Nota,"Nota máxima",'
    '"Nota pode ser alterada","Última modificação (envio)","Última modificação (nota)",Texto\n'
    'Participante51,"Ana Luz",ana@x.edu,"Enviado para avaliação - Prazo até: quinta-feira, '
    '12 mar. 2026, 17:00",{},"20,00",Sim,"terça-feira, 10 mar. 2026, 09:00",-,\n'
    'Participante52,"Rui Sá",rui@x.edu,"Rascunho (não enviado) -  - ",,"20,00",Não,-,-,\n'
)


def test_a_portuguese_worksheet(sheet):
    found = sheet(PORTUGUESE.format(""))
    ana, rui = found.people
    assert found.people[ana] == named("Ana Luz", [("email", "ana@x.edu"), ("moodle", "51")])
    assert read_times(found, UTC) == {ana: march(10, 9)}
    assert read_allowances(found, UTC) == {
        ana: Allowance(march(12), False),
        rui: Allowance(None, True),
    }
    column = find_column(found, "lab", None)
    assert (column.maximum(ana), column.excused) == (20, "")
    assert (column.closed(ana), column.closed(rui)) == ("", "the LMS has locked the mark")
    filled = found.table.with_columns({column.index: {ana: column.written(7.5)}})
    assert filled.decode() == PORTUGUESE.format('"7,50"')


def test_a_hidden_name_in_another_language_does_not_contradict_the_number():
    directory = Directory({"ana": named("Ana Luz", [("moodle", "51")])})
    assert directory.identify(named("Participante", [("moodle", "51")])).student == "ana"


def polish(day):
    return f"{day} marca 2026, 17:00"


@pytest.mark.parametrize(
    ("extension", "number", "dates", "group", "workflow", "text", "graded"),
    list(itertools.product([False, True], repeat=7)),
)
def test_each_layout_of_a_worksheet_with_unknown_headings(
    sheet, extension, number, dates, group, workflow, text, graded
):
    columns = [["Osoba 51", "Osoba 52"], ["Ala Kot", "Jan Lis"]]
    if number:
        columns.append(["1001", "1002"])
    columns.append(["ala@x.edu", "jan@x.edu"])
    columns.append(["Wysłane", f"Wysłane - Termin: {polish(14)}" if extension else "Brak"])
    if dates:
        columns += [["", ""], [polish(12), polish(13)], ["", polish(20)]]
    if group:
        columns.append(["1", "2"])
    if group and workflow:
        columns.append(["Ewa Bąk", ""])
    columns += [["20,00", "20,00"] if graded else ["", ""], ["20,00", "20,00"]]
    grade = len(columns) - 2
    if workflow:
        columns.append(["Nowe", "Nowe"])
    columns += [["Tak", "Nie"], [polish(10), "-"]]
    if text:
        columns.append(["moja praca", "ja@dom.pl"])
    columns += [[polish(25), polish(25)] if graded else ["-", "-"], ["", ""]]
    headings = [f"Pole {letter}" for letter, _ in zip("abcdefghijklmnopqrs", columns, strict=False)]

    found = sheet([headings, *zip(*columns, strict=True)])
    ala, jan = found.people
    ids = [("email", "ala@x.edu"), ("moodle", "51")]
    assert found.people[ala] == named("Ala Kot", ids, "1" if group else "")
    assert read_times(found, UTC) == {ala: march(10)}
    due = march(13) if dates else None
    assert read_allowances(found, UTC)[jan].deadline == (march(14) if extension else due)
    column = find_column(found, "lab", None)
    assert (column.index, column.maximum(ala), bool(column.closed(jan))) == (grade, 20, True)


def test_a_worksheet_that_was_cut_down_needs_its_columns_named(sheet):
    rows = [["Kto", "Adres", "Kiedy"], ["Uczestnik 51", "ala@x.edu", polish(10)]]
    with pytest.raises(UserError, match="--heading time=HEADING"):
        sheet(rows)
    with pytest.raises(UserError, match="--heading status=HEADING"):
        read_allowances(sheet(rows, time="Kiedy"), UTC)
    found = sheet(rows, time="kiedy", status="")
    assert list(read_times(found, UTC).values()) == [march(10)]
    assert list(read_allowances(found, UTC).values()) == [Allowance(None, False)]


@pytest.mark.parametrize(
    "content",
    [
        "login,name,score,out of,late,time\ns101,Ada,5,20,No,2026-03-10 17:00\n",
        "id,name\nparticipant1,Ada\n",
        "Konto,name,email,score,out of,late,time\ns101,Ada,a@x.edu,5,20,No,2026-03-10 17:00\n",
    ],
)
def test_logins_with_numbers_are_not_participant_numbers(sheet, content):
    assert not sheet(content).is_worksheet


def test_a_german_worksheet_heads_its_participant_numbers_id(sheet):
    content = PORTUGUESE.format("").replace("Identificador", "ID")
    found = sheet(content.replace("Participante", "Teilnehmer/in"))
    assert [person.values("moodle") for person in found.people.values()] == [["51"], ["52"]]


def test_a_worksheet_whose_columns_were_moved_is_not_read_by_place(sheet):
    with pytest.raises(UserError, match="--heading time=HEADING"):
        sheet([["Kiedy", "Adres", "Kto"], [polish(10), "ala@x.edu", "Uczestnik 51"]])


def test_what_a_spreadsheet_leaves_behind(sheet):
    found = sheet("login,name,score\nada,Ada Quill\x00,1\nTotal,,1\n")
    assert [person.name for person in found.people.values()] == ["Ada Quill"]
    assert found.skipped == ("Line 3 was skipped: Total is not a student.",)


def test_students_in_no_moodle_group_are_not_one_group(sheet):
    sentence = "Not a member of any group, so unable to make submissions."
    found = sheet([["Identifier", "Group"], ["Participant 1", sentence], ["Participant 2", "A"]])
    assert [person.group for person in found.people.values()] == ["", "A"]


@pytest.mark.parametrize(
    ("headings", "given"),
    [
        ("Nome,Sobrenome,Endereço de email", {}),
        ("Nombre,Apellido(s),Dirección de correo", {}),
        ("Prénom,Nom,Adresse de courriel", {}),
        ("Vorname,Name,E-Mail-Adresse", {}),
        ("Imię,Nazwisko,Poczta", {"first": "Imię", "last": "Nazwisko"}),
        ("Login,Name,User", {"first": "Login", "last": "Name", "email": "User"}),
    ],
)
def test_class_lists_in_other_languages(sheet, headings, given):
    found = sheet(f"Turma 2026\n{headings}\nAna Maria,da Luz,ana@x.edu\n", **given)
    assert list(found.people.values()) == [Person("Ana Maria", "da Luz", (("email", "ana@x.edu"),))]


def test_addresses_are_told_by_their_content_and_the_user_is_told(sheet):
    found = sheet("Imię;Poczta;Rola\nAla;ala@x.edu;Student\nJan;jan@x.edu;Student\n")
    assert [person.ids[0][1] for person in found.people.values()] == ["ala@x.edu", "jan@x.edu"]
    assert "read from 'Poczta'" in found.remarks[0] and "--heading name=" in found.remarks[1]
    (person,) = sheet("Login,Adviser\nada,prof@x.edu\n").people.values()
    assert person.ids == (("login", "ada"),)


@pytest.mark.parametrize(
    ("content", "given", "message"),
    [
        ("Poczta,Opiekun\na@x.edu,b@x.edu\n", {}, "--heading email=HEADING"),
        ("a@x.edu\nb@x.edu\n", {}, "no row of headings"),
        ("Class of 2026\nAda,a@x.edu\n", {}, "no row of headings"),
        ("Login\nada\n", {"mail": "Login"}, "'mail' is not a key"),
        ("Login\nada\n", {"email": "Poczta"}, "no column is headed 'Poczta'"),
        ("Login,X,X\nada,1,2\n", {"group": "X"}, "several columns are headed"),
    ],
)
def test_columns_are_never_guessed(sheet, content, given, message):
    with pytest.raises(UserError, match=message):
        sheet(content, **given)


def test_a_student_of_two_sections_is_one_person(sheet):
    found = sheet("Student,ID,Section\nAda Quill,1,B\nAda Quill,1,A\nBo Li,2,A\n")
    assert len(set(found.people.values())) == 2
    assert [person.section for person in distinct(found).values()] == ["A, B", "A"]


def test_a_person_stored_without_a_section_is_read():
    assert msgspec.json.decode('{"first":"A","group":""}', type=Person) == Person("A")


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("login,Team\nada,Owls", {"login": "ada"}),
        (
            "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id\n"
            "Ada Quill,92,007,ada,A,Owls,45,",
            {"login": "ada", "number": "007", "canvas": "92"},
        ),
        ("canvas_user_id,user_id,group_name\n92,007,Owls", {"number": "007", "canvas": "92"}),
        ("Group Code,User Name,Student Id\nOwls,ada,007", {"login": "ada", "number": "007"}),
        ("Group Name,Username,Org Defined ID\nOwls,#ada,#007", {"login": "ada", "number": "007"}),
    ],
)
def test_group_files(sheet, content, ids):
    (person,) = sheet(content).people.values()
    assert (person.group, dict(person.ids)) == ("Owls", ids)


def test_a_times_file_may_name_the_attempt(sheet):
    assert sheet("login,Attempt,time\nada,2,2026-03-10 17:00\n").columns["attempt"] == 1


def test_a_canvas_gradebook_in_another_language(sheet):
    found = sheet(
        "Aluno;ID;SIS Login ID;Seção;Lab 1 (7);Lab 2 (8);Lab 2 (9)\n;;;;Postagem manual;;\n"
        "    Pontos possíveis;;;;20,00;5,00;5,00\nLuz, Ana;1;ana;A;;;\n"
    )
    column = find_column(found, "lab1", None)
    assert (column.maximum(*found.people), column.excused) == (20, "EX")
    with pytest.raises(NoColumn):
        find_column(found, "lab3", None)
    with pytest.raises(UserError, match="several") as error:
        find_column(found, "lab2", None)
    assert not isinstance(error.value, NoColumn)


def test_several_columns_are_filled_at_once(sheet):
    found = sheet('Login,Note,A,B,C\r\nada, "x,\ny" ,"1",2,3\r\nbo\r\ncy,,4,5,6')
    ada, bo, _ = found.people
    filled = found.table.with_columns({4: {ada: "EX", bo: "1,5"}, 2: {bo: 'a"b', ada: "9"}})
    assert filled == b'Login,Note,A,B,C\r\nada, "x,\ny" ,"9",2,EX\r\nbo,,"a""b",,"1,5"\r\ncy,,4,5,6'


def saved(tmp_path, *sheets, formats=None):
    book = openpyxl.Workbook()  # its first sheet stays empty
    for rows in sheets:
        page = book.create_sheet()
        for row in rows:
            page.append(row)
    for cell, number_format in (formats or {}).items():
        page[cell].number_format = number_format
    book.save(tmp_path / "class.xlsx")
    return tmp_path / "class.xlsx"


def test_a_workbook(tmp_path):
    rows = [
        ["Class of 2026"],
        [],
        ["Student ID", "Name", "Date", "Time", "Lab"],
        [731188, "Ada Quill", date(2026, 3, 10), time(17), 0.5],
        [731189.0, "Bo Li", date(2026, 3, 11), time(0), 0.1 + 0.2],
    ]
    found = read_sheet(saved(tmp_path, rows, formats={"A4": "00000000", "E4": "0%"}))
    assert [(row.line, row[0], row[4]) for row in found.people] == [
        (4, "00731188", "50%"),
        (5, "731189", "0.3"),
    ]
    assert list(read_times(found, UTC).values()) == [march(10), march(11, 0)]
    with pytest.raises(UserError, match="Download the gradebook as CSV"):
        find_column(found, "lab", None)
    with pytest.raises(UserError, match="Download the gradebook as CSV"):
        found.table.with_columns({})


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ([[["login", "time"], ["ada", date(2026, 3, 10)]]], "line 2: cannot read '2026-03-10'"),
        ([[["Student ID"], [1234567890123456789]]], "has rounded the id"),
        ([[["login"], ["ada"]], [["login"], ["bo"]]], "several sheets"),
    ],
)
def test_a_doubtful_workbook_is_refused(tmp_path, sheets, message):
    with pytest.raises(UserError, match=message):
        read_times(read_sheet(saved(tmp_path, *sheets)), UTC)


@pytest.mark.parametrize(("limit", "value"), [("MAX_MB", 0), ("MAX_CELLS", 3)])
def test_a_workbook_has_limits(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(workbook, limit, value)
    with pytest.raises(UserError, match="too large"):
        read_sheet(saved(tmp_path, [["login"], ["ada"], ["bo"]]))
