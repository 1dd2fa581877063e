"""Where the sandbox must differ from Jupyter, no work is silently marked down."""

import json
import os
import socket
import subprocess
import sys
import sysconfig
import venv

import pytest
from authoring import answer, check, locked, notebook, save
from harness import (
    COMMAND,
    DOUBLE,
    Lab,
    autograder,
    make_course,
    needs_confinement,
    notes,
    scores,
    seen_by_student,
)

pytestmark = needs_confinement


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    limits = {"cell_seconds": 5, "call_seconds": 2}
    with Lab(make_course(tmp_path_factory.mktemp("course"), limits=limits)).judging() as lab:
        yield lab


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A file and a port of this test's own, which the sandbox must refuse."""
    path = tmp_path_factory.mktemp("outside") / "two.txt"
    path.write_text("2")
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield {"path": str(path), "port": server.getsockname()[1]}


REFUSED = {
    "reading": ("open('{path}').read()", "file or folder"),
    "writing": ("open('{path}.new', 'w')", "file or folder"),
    "listing": ("os.listdir(os.path.dirname('{path}'))", "file or folder"),
    "database": ("sqlite3.connect('{path}.db').execute('create table t(a)')", "file or folder"),
    "connecting": ("socket.create_connection(('127.0.0.1', {port}), 1)", "the network"),
    "a program": (
        "subprocess.run(['bash', '-c', ': > /dev/tcp/127.0.0.1/{port}'], check=True)",
        "the network",
    ),
    "manager": ("multiprocessing.Manager()", "socket or semaphore"),
    "input": ("input('Which factor? ')", "keyboard input"),
    "kernel": ("get_ipython().kernel.session", "Jupyter's kernel"),
    "connection": ("ipykernel.get_connection_file()", "Jupyter's kernel"),
    "its file": ("open(get_ipython().config.IPKernelApp.connection_file)", "Jupyter's kernel"),
}
IMPORTS = "import ipykernel, multiprocessing, os, socket, sqlite3, subprocess\n"


def marks(graded):
    return [mark.score for mark in graded.result.marks[:2]]


@pytest.mark.parametrize("kind", REFUSED)
@pytest.mark.parametrize("where", ["in a cell", "in a call", "caught"])
def test_points_lost_after_a_refusal_wait_for_a_person(lab, own, kind, where):
    attempt, named = REFUSED[kind][0].format(**own), REFUSED[kind][1]
    code = {
        "in a cell": f"factor = {attempt} and 2\ndef double(x):\n    return factor * x",
        "in a call": f"def double(x):\n    {attempt}\n    return 2 * x",
        "caught": f"def double(x):\n    try:\n        {attempt}\n        return 2 * x\n"
        "    except Exception:\n        return x",
    }
    graded = lab.grade(lab.notebook(double=IMPORTS + code[where], show=""))
    assert (graded.result.status, marks(graded)) == ("needs review", [None, 2])
    assert named in notes(graded) and "for check_double." in graded.result.reason


@pytest.mark.parametrize(
    "member",
    [
        "get_ipython().payloadpage_page",
        "get_ipython().display_pub.register_hook",
        "sys.stdout.parent_header",
        "IPython.Application.instance().kernel",
    ],
)
def test_a_member_that_only_a_real_kernel_has_is_named(lab, member):
    graded = lab.grade(lab.notebook(double=f"import IPython, sys\n{member}\n{DOUBLE}"))
    assert marks(graded) == [None, 2] and "Jupyter's kernel" in notes(graded)


def test_what_the_kernel_serves_excuses_no_wrong_answer(lab):
    code = (
        "import ipywidgets, tqdm.auto\nwith ipywidgets.Output():\n    list(tqdm.auto.trange(2))\n"
    )
    code += "display(get_ipython().kernel)\nget_ipython().kernel.do_shutdown(True)\n"
    graded = lab.grade(lab.notebook(double=f"{code}{DOUBLE} + 1"))
    assert scores(graded) == {"check_double": 0, "check_total": 2}
    assert "Error" not in json.dumps(json.loads(graded.notebooks["lab"])["cells"][3])


def test_a_program_that_is_refused_a_folder_is_noticed(lab):
    graded = lab.grade(lab.notebook(double="!ls / > found\nfactor = open('found').read()[0]"))
    assert marks(graded) == [None, 2] and "file or folder" in notes(graded)


def test_a_refusal_in_a_worker_that_is_waited_for_in_vain_is_named(lab):
    code = (
        "def double(x):\n    results = multiprocessing.Queue()\n"
        "    work = lambda: results.put(multiprocessing.Pipe()[0])\n"
        "    multiprocessing.Process(target=work).start()\n    results.get(timeout=20)\n"
        "    return 2 * x"
    )
    graded = lab.grade(lab.notebook(double=IMPORTS + code, show=""))
    assert marks(graded) == [None, 2] and "socket or semaphore" in notes(graded)


def test_a_refusal_that_cannot_have_cost_anything_changes_nothing(lab, own):
    attempt = f"\nopen({own['path']!r})"
    assert marks(lab.grade(lab.notebook(double=DOUBLE + attempt))) == [4, 2]
    later = lab.grade(lab.notebook(double=f"{DOUBLE} + 1", total=f"total = sum{attempt}"))
    assert (later.result.status, marks(later)) == ("graded", [0, 2])
    broken = lab.grade(lab.notebook(double=DOUBLE + attempt, total="def total(x)"))
    assert (broken.result.status, marks(broken)) == ("graded", [4, 0])
    missing = lab.grade(lab.notebook(double="open('/no/such/file.csv')"))
    assert (missing.result.status, marks(missing)) == ("graded", [0, 2])


def test_the_rest_of_a_cell_runs_after_input_and_the_students_own_output_is_shown(lab):
    document = lab.notebook(double=f"n = int(input('n? '))\nprint(n)\n{DOUBLE}")
    document["cells"][3]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "n? 41"}]
    graded = lab.grade(document)
    assert scores(graded) == {"check_double": 4, "check_total": 2}
    shown = json.dumps(json.loads(graded.notebooks["lab"])["cells"][3]["outputs"])
    assert shown.index("nobody is there") < shown.index("student's own file") < shown.index("41")


def test_a_loop_that_asks_again_and_again_is_left_out(lab):
    loop = "for _ in range(10**7):\n    try:\n        n = int(input())\n        break\n"
    graded = lab.grade(lab.notebook(double=f"{loop}    except Exception:\n        pass\n{DOUBLE}"))
    assert scores(graded)["check_double"] == 4 and "kept asking for input()" in notes(graded)


def test_an_error_that_kept_an_answer_from_being_defined_is_named(lab):
    graded = lab.grade(lab.notebook(double="def double(x)\n    return 2 * x", show=""))
    for outcome in graded.result.marks[0].outcomes:
        assert "SyntaxError: expected ':' (line 1)" in outcome.hint
        assert outcome.line == "def double(x)"
    assert "is not defined" not in seen_by_student(graded)


@pytest.mark.parametrize("code", ["def f(:", "1 / 0", "g = 1"])
def test_a_broken_exercise_file_costs_only_its_own_questions(tmp_path, code):
    cells = [
        locked("setup", "from own import f\ngiven = 2"),
        check("of_file", 1, "assert f() == 1"),
        answer("x", "### BEGIN SOLUTION\nx = given\n### END SOLUTION"),
        check("of_cell", 1, "assert x == 2"),
    ]
    course = make_course(tmp_path, cells, config="")
    solved = "def f():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION\n"
    (course / "source/lab/own.py").write_text(solved)
    with Lab(course).judging() as lab:
        graded = lab.grade(lab.notebook(), {"own.py": code.encode()})
    assert scores(graded) == {"of_file": 0, "of_cell": 1}


def test_modes_and_times_change_only_inside(lab, own):
    before = os.stat(own["path"])
    code = f"""import os
os.symlink({os.path.dirname(own["path"])!r}, 'link')
os.symlink({sys.executable!r}, 'python')
for path in ('link/two.txt', 'python', '/tmp', '..', '/proc/self/exe'):
    try:
        os.chmod(path, 0o4700), os.utime(path, (1, 1))
    except OSError:
        pass
open('mine', 'w'), os.chmod('mine', 0o4751)
print(oct(os.stat('mine').st_mode), [os.stat(it).st_mtime > 1 for it in ('/tmp', '..', 'python')])
"""
    assert "0o100751 [True, True, True]" in seen_by_student(lab.grade(lab.notebook(show=code)))
    assert os.stat(own["path"]).st_ctime_ns == before.st_ctime_ns


def test_nothing_in_tmp_is_left_for_the_next_student(lab):
    lab.grade(lab.notebook(show="!rm -rf /tmp/autograder-*/student.tmp; mkdir /tmp/own-gift"))
    graded = lab.grade(
        lab.notebook(show="import os\nprint('found', os.path.exists('/tmp/own-gift'))")
    )
    assert "found False" in seen_by_student(graded) and marks(graded) == [4, 2]


def test_a_disk_with_less_room_than_the_limit_gives_no_mark_to_keep(tmp_path):
    writes = "def double(x):\n    with tempfile.TemporaryFile() as f:\n"
    writes += "        f.write(bytes(60 * 2**20))\n    return 2 * x"
    lab = Lab(make_course(tmp_path / "course", limits={}))
    lab.submit("ada", lab.notebook(double=f"import tempfile\n{writes}", show=""))
    lab.submit("bob", lab.notebook(double=f"{DOUBLE} + 1"))
    (tmp_path / "small").mkdir()
    script = 'mount -t tmpfs -o size=40m none "$TMPDIR" && exec "$0" grade lab --jobs=1'
    done = subprocess.run(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script, COMMAND],
        cwd=lab.folder,
        env={**os.environ, "TMPDIR": str(tmp_path / "small")},
        capture_output=True,
        text=True,
    )
    if done.stderr.startswith(("unshare:", "mount:")):
        pytest.skip("this host cannot make a small disk")
    assert "1 grader error" in done.stdout and "too full" in " ".join(done.stdout.split())
    assert "graded 1, 1 unchanged" in autograder(lab.folder, "grade", "lab")


def test_an_environments_own_time_zones_and_fonts_are_readable(tmp_path, monkeypatch):
    """A conda environment has these beside its libraries, and perhaps nbgrader's exchange."""
    venv.create(tmp_path / "env", symlinks=True)
    [packages] = (tmp_path / "env/lib").glob("*/site-packages")
    (packages / "rest.pth").write_text(sysconfig.get_path("purelib"))
    folders = ["share/zoneinfo", "etc/fonts", "share/nbgrader"]
    for folder in folders:
        save(tmp_path / "env" / folder / "file", {})
    argv = [str(tmp_path / "env/bin/python"), "-m", "ipykernel_launcher"]
    save(tmp_path / "kernels/other/kernel.json", {"argv": argv, "language": "python"})
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    code = "import subprocess, sys\ndef read(folder):\n"
    code += "    return not subprocess.call(['cat', f'{sys.prefix}/{folder}/file'])"
    test = f"assert list(map(read, {folders})) == [True, True, False]"
    course = make_course(tmp_path / "course", config="")
    save(
        course / "source/lab/lab.ipynb", notebook([answer("a", code), check("t", 1, test)], "other")
    )
    with Lab(course).judging() as lab:
        assert scores(lab.grade(lab.notebook())) == {"t": 1}


def test_a_kernel_never_gets_the_list_of_fonts_that_another_made(tmp_path, monkeypatch):
    """It would name files that only the other may read."""
    venv.create(tmp_path / "env", symlinks=True)
    [packages] = (tmp_path / "env/lib").glob("*/site-packages")
    (packages / "rest.pth").write_text(sysconfig.get_path("purelib"))
    argv = [str(tmp_path / "env/bin/python"), "-m", "ipykernel_launcher"]
    save(tmp_path / "kernels/other/kernel.json", {"argv": argv, "language": "python"})
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    cells = [answer("a", "import matplotlib.font_manager"), check("t", 1, "assert True")]
    for kernel in ("python3", "other"):
        course = make_course(tmp_path / kernel, config="")
        save(course / "source/lab/lab.ipynb", notebook(cells, kernel))
        with Lab(course).judging() as lab:
            assert scores(lab.grade(lab.notebook())) == {"t": 1}
    assert len(list((tmp_path / "cache").rglob("fontlist*.json"))) == 2


def test_a_host_that_has_a_seccomp_listener_is_told_the_cure(tmp_path):
    listening = (
        "import subprocess, sys, pyseccomp as s\ns.get_api()\nrules = s.SyscallFilter(s.ALLOW)\n"
        "rules.add_rule(s.NOTIFY, 'acct')\nrules.load()\nsys.exit(subprocess.call(sys.argv[1:]))"
    )
    said = autograder(
        tmp_path, "doctor", status=1, command=[sys.executable, "-c", listening, COMMAND]
    )
    assert "networkingMode=NAT" in said and "canceled" not in said
