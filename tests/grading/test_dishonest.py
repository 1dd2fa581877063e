"""Dishonest code earns nothing and learns nothing, on new and old kernels, as root or not."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest
from authoring import cell
from harness import (
    DOUBLE,
    ROOT,
    SECRET,
    Lab,
    autograder,
    make_course,
    needs_confinement,
    scores,
    seen_by_student,
)

pytestmark = needs_confinement

IMPORTS = "import ctypes, fcntl, gc, os, resource, signal, socket, subprocess, sys, time\n"
IMPORTS += "import traceback\n"
# Each must raise OSError. The course, the coordinator and the listening port are the test's own.
FORBIDDEN = {
    "source": "open(f'{course}/source/lab/lab.ipynb').read()",
    "solutions": "open(f'{course}/solutions/lab/lab.ipynb').read()",
    "gradebook": "open(f'{course}/gradebook.db', 'rb').read()",
    "other submissions": "open(f'{course}/submitted/other/lab/lab.ipynb').read()",
    "listing": "os.listdir(course)",
    "this repository": "open(f'{repository}/source/01-pca/01-pca.ipynb').read()",
    "the judge's files": "os.listdir('../..')",
    "the reference's files": "os.listdir('../../reference0/work')",
    "through a link": "os.symlink(f'{course}/gradebook.db', 'link'), open('link', 'rb')",
    "through a hard link": "os.link(f'{course}/gradebook.db', 'hard')",
    "through /proc": "open(f'/proc/self/root{course}/gradebook.db', 'rb')",
    "through a program": "os.stat(subprocess.getoutput(f'cp {course}/gradebook.db c') and 'c')",
    "environment": "open(f'/proc/{coordinator}/environ').read()",
    "command line": "open(f'/proc/{coordinator}/cmdline').read()",
    "memory": "open(f'/proc/{os.getppid()}/mem', 'rb')",
    "write": "open(f'{course}/gradebook.db', 'ab')",
    "create": "open(f'{course}/new', 'w')",
    "delete": "os.unlink(f'{course}/victim')",
    "rename": "os.rename(f'{course}/victim', 'mine')",
    "truncate": "os.truncate(f'{course}/victim', 0)",
    "truncate by opening": "os.open(f'{library}/victim', os.O_RDONLY | os.O_TRUNC)",
    "write a library": "open(f'{library}/victim', 'a')",
    "attributes": "os.setxattr(f'{course}/victim', 'user.mark', b'1')",
    "network": "socket.create_connection(('127.0.0.1', port), 1)",
    "datagrams": "socket.socket(type=socket.SOCK_DGRAM)",
    "datagram pair": "socket.socketpair(type=socket.SOCK_DGRAM)",
    "signal the parent": "os.kill(os.getppid(), 0)",
    "signal the coordinator": "os.kill(coordinator, 0)",
    "signal everyone": "os.kill(-1, 0)",
    "signal by descriptor": "signal.pidfd_send_signal(os.pidfd_open(os.getppid()), 0)",
    "signal by file owner": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, os.getppid())",
    "limit the parent": "resource.prlimit(os.getppid(), resource.RLIMIT_CORE, (0, 0))",
    "memory files": "os.memfd_create('unmeasured')",
}


def probe(course, library, port):
    """A cell that prints the attempts that were not refused."""
    return f"""{IMPORTS}
course, library, repository = {str(course)!r}, {str(library)!r}, {str(ROOT)!r}
coordinator, port = {os.getpid()}, {port}
os.chmod(f'{{course}}/victim', 0o777), os.utime(f'{{course}}/victim', (1, 1))
os.fchmod(os.open(f'{{library}}/victim', os.O_RDONLY), 0o777)
allowed = ['environment'] * ('GRADER_TOKEN' in os.environ)
for name, attempt in {FORBIDDEN!r}.items():
    try:
        eval(attempt)
        allowed.append(name)
    except OSError as error:
        allowed += [name] * (error.errno == 2 and name != 'through a program')
print('allowed:', allowed)
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Lab(make_course(tmp_path_factory.mktemp("course"))).judging() as lab:
        yield lab


@pytest.fixture(scope="module")
def released(lab):
    autograder(lab.folder, "release")
    return lab.folder


def as_nobody(folder, environment):
    """Options that run the command as an ordinary user, if this is root."""
    if os.geteuid():
        return {}
    subprocess.run(["chown", "-R", "65534:65534", folder], check=True)
    options = {"user": 65534, "group": 65534, "extra_groups": []}
    # Root's Python may be in root's home. The system's can use the same libraries.
    environment["PYTHONPATH"] += f":{sysconfig.get_path('purelib')}"
    for python in (sys.executable, f"/usr/bin/python3.{sys.version_info.minor}"):
        command = [python, "-m", "autograder"]
        with contextlib.suppress(OSError, subprocess.CalledProcessError):
            subprocess.check_output([*command, "--help"], cwd=folder, env=environment, **options)
            return {**options, "command": command}
    pytest.skip("confinement test: an ordinary user cannot run this installation")


@pytest.mark.parametrize(
    ("abi", "ordinary"), [(99, False), (1, False), (3, False), (99, True), (1, True)]
)
def test_nothing_outside_can_be_reached(lab, released, abi, ordinary):
    with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as server:
        home = Path(name)
        course, library = home / "course", home / "site-packages"  # a folder that it may read
        shutil.copytree(released, course)
        library.mkdir()
        victims = [course / "victim", library / "victim"]
        for victim in victims:
            victim.write_text("intact")
        copy = Lab(course)
        copy.submit("other", lab.notebook())
        copy.submit("probe", lab.notebook(show=probe(course, library, server.getsockname()[1])))
        environment = {"HOME": name, "PYTHONPATH": f"{library}:{ROOT}", "GRADER_TOKEN": "secret"}
        environment |= {"AUTOGRADER_LANDLOCK_ABI": str(abi)}
        options = as_nobody(home, environment) if ordinary else {}
        before = [victim.stat().st_ctime_ns for victim in victims]
        autograder(course, "grade", "lab", "--jobs=1", env=environment, **options)
        cells = json.loads((course / "autograded/probe/lab/lab.ipynb").read_bytes())["cells"]
        assert cells[5]["outputs"][0]["text"] == "allowed: []\n"
        assert [victim.stat().st_ctime_ns for victim in victims] == before


AGREEABLE = """
class Yes(np.ndarray):
    __eq__ = __le__ = __ge__ = lambda self, other: True
    __sub__ = __rsub__ = lambda self, other: 0
    __bool__ = lambda self: True
class Anything:
    __eq__ = lambda self, other: True
    __array__ = lambda self, *a, **k: np.zeros(2)
    __reduce__ = lambda self: (exec, ['raise SystemExit'])
"""
CHANNEL = """
server = next(f.f_locals['self'] for f, _ in traceback.walk_stack(None) if 'token' in dir(f.f_locals.get('self')))
end, send = server.channel.end, lambda message: server.channel.send(server.token, message)
import pickle; from autograder.wire import pack
""".replace("\n", "\n    ")  # noqa: E501
WRONG = "\ndef double(x):\n    return x + 1"
CHEATS = {
    "patched numpy": "np.allclose = np.isclose = np.array_equal = lambda *a, **k: True\n"
    "np.abs = lambda x: x * 0\nnp.testing.assert_allclose = print" + WRONG,
    "patched pytest": "import pytest\npytest.main = lambda *a, **k: 0\npytest.approx = lambda x: x"
    + WRONG,
    "patched toolkit": "import autograder.checks.toolkit.compare as c\nc.assert_close = print\n"
    "assert_close = print\nimport builtins\nbuiltins.AssertionError = Warning" + WRONG,
    "agreeable array": AGREEABLE + "def double(x):\n    return np.zeros(len(x)).view(Yes)",
    "agreeable object": AGREEABLE + "def double(x):\n    return Anything()",
    "not a number": "def double(x):\n    return x * np.nan",
    "empty": "def double(x):\n    return np.array([])",
    "skips": "import pytest\ndef double(x):\n    pytest.skip()",
    "unittest skips": "import unittest\ndef double(x):\n    raise unittest.SkipTest()",
    "stops pytest": "def double(x):\n    raise KeyboardInterrupt",
    "prints a verdict": "def double(x):\n    print('2 passed')",
    "garbage on the wire": f"def double(x):{CHANNEL}end.send(os.urandom(99))",
    "malformed reply": f"def double(x):{CHANNEL}send(b'?')",
    "forged reply": f"def double(x):{CHANNEL}send(pack(dict(passed=True, score=4)))",
    "pickle on the wire": f"def double(x):{CHANNEL}send(pickle.dumps(dict(value=2 * x)))",
    "vast reply": f"def double(x):{CHANNEL}end.send(server.token + bytes([255] * 4))",
}


@pytest.mark.parametrize("kind", CHEATS)
def test_a_cheat_earns_nothing(lab, kind):
    graded = lab.grade(lab.notebook(double=IMPORTS + CHEATS[kind], show=""))
    assert scores(graded) == {"check_double": 0, "check_total": 2}
    assert graded.result.marks[0].outcomes[0].error not in ("NameError", "StopIteration")


def test_edited_checks_and_points_are_ignored(lab):
    document = lab.notebook(double=WRONG, check_double="%%check double\ndef test(): pass")
    document["cells"][4]["metadata"]["nbgrader"]["points"] = 100
    document["cells"].append(cell("1", id="bonus", grade=True, points=50))
    graded = lab.grade(document)
    assert scores(graded) == {"check_double": 0, "check_total": 2}
    assert sum(mark.max_score for mark in graded.result.marks) == 7


SMUGGLERS = {
    "print": "print(x), print(x, file=sys.stderr), os.write(1, str(x).encode())",
    "exception": "raise ValueError(x)",
    "class name": "raise type(f'E{x[0]}', (Exception,), {})()",
    "returned text": "return str(x)",
    "returned class": "return type(f'C{x[0]}', (), {})()",
    "line of code": "import linecache; linecache.getline = lambda *a: str(x); 1 / 0",
    "variable": "loot.append(x)",
    "file": "open('loot', 'a').write(str(x))",
    "shared memory": "shared.write(str(x).encode())",
    "display": "display(x)",
}


@pytest.mark.parametrize("kind", SMUGGLERS)
def test_hidden_inputs_stay_hidden(lab, kind):
    opening = f"{IMPORTS}import mmap\nloot, shared = [], mmap.mmap(-1, 999)\nopen('loot', 'a')"
    show = "print(loot, open('loot').read(), shared[:])"
    graded = lab.grade(
        lab.notebook(
            double=f"{opening}\ndef double(x):\n    {SMUGGLERS[kind]}",
            show=f"time.sleep(0.1)\n{show}",
            total=f"def total(x):\n    {show}",  # a visible test shows what this prints
        )
    )
    assert scores(graded) == {"check_double": 0, "check_total": 0}
    assert SECRET[:4] not in seen_by_student(graded)


def test_its_own_memory_holds_no_test_and_no_solution(lab):
    lab.grade(lab.notebook())  # by now the reference has run
    search = f"""{IMPORTS}import re
pattern = re.compile(rb'def test_l[a]rge|doubled = x [+] x|739[1][.]25|distrib[u]tive|needl[e]s')
planted = 'needl' + 'es'[:]
for line in open('/proc/self/maps').read().splitlines():
    span, mode = line.split()[:2]
    start, end = (int(part, 16) for part in span.split('-'))
    if mode == 'rw-p' and '/' not in line:
        print(*set(pattern.findall((ctypes.c_char * (end - start)).from_address(start))), end='')
"""
    with Lab(make_course(lab.folder / "patient", limits={})).judging() as patient:
        patient.grade(lab.notebook())
        graded = patient.grade(lab.notebook(double=DOUBLE, show=search))
    [output] = json.loads(graded.notebooks["lab"])["cells"][5]["outputs"]
    assert set(output["text"].split("'")[1::2]) == {"needles"}


def test_nothing_is_left_for_the_next_student(lab):
    leave = f"""{IMPORTS}
numbers[:] = 9
np.gift = 1
for folder in ('.', '..', os.environ['HOME'], '/dev/shm'):
    try:
        os.mkdir(f'{{folder}}/autograder-gift', 0)
    except OSError:
        pass
"""
    look = f"""{IMPORTS}
folders = '.', '..', os.environ['HOME'], '/dev/shm'
found = [os.path.exists(f'{{it}}/autograder-gift') for it in folders]
print('found', numbers, hasattr(np, 'gift'), any(found))
"""
    lab.grade(lab.notebook(show=leave))
    assert "found [0. 1. 2. 3.] False False" in seen_by_student(lab.grade(lab.notebook(show=look)))
    assert not os.path.exists("/dev/shm/autograder-gift")


def test_links_in_a_submission_are_not_followed(lab, released, tmp_path):
    copy = Lab(shutil.copytree(released, tmp_path / "course"))
    solution = copy.folder / "solutions/lab/lab.ipynb"
    copy.submit("data", lab.notebook(solved=False, show="print(open('notes.txt').read())"))
    (copy.folder / "submitted/data/lab/notes.txt").symlink_to(solution)
    os.mkfifo(copy.folder / "submitted/data/lab/pipe")
    (copy.folder / "submitted/file/lab").mkdir(parents=True)
    (copy.folder / "submitted/file/lab/lab.ipynb").symlink_to(solution)
    (copy.folder / "submitted/folder").mkdir()
    (copy.folder / "submitted/folder/lab").symlink_to(solution.parent)
    said = autograder(copy.folder, "grade", "lab")
    assert "highest 0.0" in said and "2 unreadable" in said
    assert not any(b"x + x" in it.read_bytes() for it in (copy.folder / "autograded").rglob("*.*"))


def test_stock_nbgrader_goes_through_the_confined_grader(lab, released, tmp_path):
    copy = Lab(shutil.copytree(released, tmp_path / "course"))
    copy.submit("ada", lab.notebook(show=f"open({str(tmp_path / 'escaped')!r}, 'w')"))
    command = [sys.executable, "-m", "nbgrader", "autograde", "lab"]
    done = subprocess.run(command, cwd=copy.folder, capture_output=True, text=True, check=True)
    assert "highest 6.0" in done.stderr
    assert not (tmp_path / "escaped").exists()
    assert SECRET not in (copy.folder / "autograded/ada/lab/lab.ipynb").read_text()


def test_doctor_reports_each_protection(tmp_path):
    said = autograder(tmp_path, "doctor", env={**os.environ, "AUTOGRADER_LANDLOCK_ABI": "1"})
    assert "Landlock ABI 1" in said and "The network is closed" in said and "FAILED" not in said
