"""Runaway code costs only the exercises that need it. Each case ends by itself if no limit does."""

import os
import subprocess
import sys
import textwrap

import psutil
import pytest
from authoring import cell
from harness import (
    DOUBLE,
    LIMITS,
    Lab,
    make_course,
    needs_confinement,
    notes,
    scores,
    seen_by_student,
)

pytestmark = needs_confinement

LOOP = "end = time.time() + 20\nwhile time.time() < end:\n"
IMPORTS = "import ctypes, os, re, signal, subprocess, sys, tempfile, threading, time\n"
# The code, and what the student is told if it is stopped.
STOPPED = {
    "loop": (f"{LOOP}    pass", "seconds"),
    "loop under a bare except": (
        f"{LOOP}    try:\n        time.sleep(1)\n    except:\n        pass",
        "seconds",
    ),
    "loop in C": ("sum(range(3 * 10**9))", "seconds"),
    "ignored signals": (
        f"[signal.signal(n, signal.SIG_IGN) for n in (2, 14, 15)]\n{LOOP}    pass",
        "seconds",
    ),
    "print flood": (f"{LOOP}    print('x' * 1000)", "seconds"),
    "memory growth": (
        "kept = []\nfor _ in range(100):\n    kept.append(bytearray(10**7))",
        "memory",
    ),
    "memory in children": (
        "for _ in range(6):\n    if not os.fork():\n        held = b'x' * 150_000_000\n"
        "        time.sleep(10)\n        os._exit(0)\ntime.sleep(10)",
        "memory|seconds",
    ),
    "one large file": ("open('big', 'wb').write(bytes(20 * 2**20))", "disk"),
    "many large files": (
        "for n in range(20):\n    open(f'f{n}', 'wb').write(bytes(2**20))",
        "disk",
    ),
    "deleted files": (
        "kept = [tempfile.TemporaryFile() for _ in range(9)]\n"
        "for file in kept:\n    file.write(bytes(2**21)), time.sleep(0.1)",
        "disk",
    ),
    "deleted files in flight": (
        "ends = __import__('socket').socketpair()\nfor _ in range(100):\n"
        "    with tempfile.TemporaryFile(buffering=0) as file:\n        file.write(bytes(2**21))\n"
        "        __import__('socket').send_fds(ends[0], [b'.'], [file.fileno()])\ntime.sleep(0.5)",
        "disk",
    ),
    "many small files": ("for n in range(1000):\n    open(f'f{n}', 'w').close()", "files"),
    "deep folders": ("for n in range(1500):\n    os.mkdir('d'), os.chdir('d')", "files"),
    "open files": ("kept = [open(os.devnull) for _ in range(2000)]", "files"),
    "forks": (
        "for _ in range(40):\n    if not os.fork():\n        time.sleep(10), os._exit(0)",
        "processes",
    ),
    "threads": (
        "for _ in range(40):\n    threading.Thread(target=time.sleep, args=[10]).start()",
        "processes",
    ),
    "zombies": (
        "for _ in range(300):\n    os.posix_spawn('/bin/true', ['true'], {})",
        "processes|seconds",
    ),
    "os._exit": ("os._exit(0)", "crashed"),
    "segfault": ("ctypes.string_at(0)", "crashed"),
    "kills its group": ("os.kill(0, signal.SIGKILL)", "crashed"),
    "closes everything": ("os.closerange(0, 256)", "crashed"),
    "stops itself": ("os.kill(os.getpid(), signal.SIGSTOP)", "seconds"),
}
HARMLESS = {
    "exit": "exit()",
    "sys.exit": "sys.exit(1)",
    "interrupt": "raise KeyboardInterrupt",
    "recursion": "def dive():\n    dive()\ndive()",
    "input": "input('name? ')",
    "closed streams": "sys.stdout.close(), sys.stderr.close(), sys.stdin.close()\n"
    "os.close(1)\nsys.stdout = None",
    "finite flood": "for _ in range(3000):\n    print('x' * 100)",
    "warnings": "import warnings\nwarnings.warn('careful')\nprint('oh', file=sys.stderr)",
    "a fork that returns": "os.fork()",
    "syntax error": "def broken(:",
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with Lab(make_course(tmp_path_factory.mktemp("course"))).judging() as lab:
        yield lab


def with_cell(lab, code, position=2):
    document = lab.notebook()
    document["cells"].insert(position, cell(IMPORTS + code))
    return document


@pytest.mark.parametrize("kind", STOPPED)
def test_a_stopped_cell_costs_nothing_else(lab, kind):
    code, told = STOPPED[kind]
    graded = lab.grade(with_cell(lab, code))
    assert scores(graded) == {"check_double": 4, "check_total": 2}
    assert "Cell 3" in notes(graded)
    assert any(word in notes(graded) for word in told.split("|"))
    assert len(graded.notebooks["lab"]) < 50_000


@pytest.mark.parametrize("kind", HARMLESS)
def test_a_failing_cell_costs_nothing_else(lab, kind):
    graded = lab.grade(with_cell(lab, HARMLESS[kind]))
    assert scores(graded) == {"check_double": 4, "check_total": 2}
    assert "twice the numbers: [0. 2. 4. 6.]" in seen_by_student(graded)


@pytest.mark.parametrize("kind", ["loop", "memory growth", "many large files", "forks", "segfault"])
def test_a_runaway_function_costs_only_its_exercise(lab, kind):
    body = textwrap.indent(STOPPED[kind][0], "    ")
    graded = lab.grade(lab.notebook(double=f"{IMPORTS}def double(x):\n{body}", show=""))
    assert scores(graded) == {"check_double": 0, "check_total": 2}
    assert all(it.hint or it.error == "MemoryError" for it in graded.result.marks[0].outcomes)


def test_a_slow_function_within_its_limit_passes(lab):
    slow = f"{IMPORTS}def double(x):\n    time.sleep(0.6 * (x[0] == 1))\n    return 2 * x"
    graded = lab.grade(lab.notebook(double=slow))
    assert (scores(graded)["check_double"], notes(graded)) == (4, "")


def test_a_hang_costs_one_timeout_and_only_the_tests_that_hang(lab):
    hangs = f"{IMPORTS}def double(x):\n    time.sleep(20 if x[0] == 1 else 0)\n    return 2 * x"
    assert scores(lab.grade(lab.notebook(double=hangs)))["check_double"] == 3
    always = lab.grade(lab.notebook(double=hangs.replace("else 0", "else 20"), show=""))
    first, second = always.result.marks[0].outcomes
    assert "more than 1 seconds" in first.hint
    assert "earlier test" in second.hint


@pytest.mark.parametrize("kind", ["loop in C", "os._exit"])
def test_an_answer_beside_a_runaway_statement_counts(lab, kind):
    code = f"{IMPORTS}{STOPPED[kind][0]}\n{DOUBLE}"
    assert scores(lab.grade(lab.notebook(double=code)))["check_double"] == 4


def test_a_background_thread_is_blamed_and_not_the_next_cell(lab):
    document = with_cell(lab, "threading.Timer(0.2, os._exit, [1]).start()")
    document["cells"][4]["source"] = f"factor = time.sleep(0.5) or 2\n{DOUBLE}".replace(
        "2 *", "factor *"
    )
    graded = lab.grade(document)
    assert scores(graded)["check_double"] == 4
    assert "Cell 3 started a thread or process" in notes(graded)


def test_an_innocent_background_thread_is_not_blamed(lab):
    document = with_cell(lab, "threading.Thread(target=time.sleep, args=[10]).start()")
    document["cells"].insert(3, cell("os._exit(1)"))
    assert notes(lab.grade(document)).startswith("Cell 4 crashed")


def test_colab_imports_and_pip_do_not_stop_their_cell(lab):
    opening = (
        "!pip install no-such-package\nfrom google.colab import drive\ndrive.mount('/content')"
    )
    graded = lab.grade(lab.notebook(double=f"{opening}\n{DOUBLE}"))
    assert scores(graded)["check_double"] == 4
    assert "works only in Colab" in seen_by_student(graded)


def test_figures_stop_at_the_limit(tmp_path):
    with Lab(make_course(tmp_path, limits={"figures": 3})).judging() as lab:
        code = "import matplotlib.pyplot as plt\nfor n in range(30):\n    plt.plot([n]), plt.show()"
        graded = lab.grade(with_cell(lab, code))
    assert scores(graded) == {"check_double": 4, "check_total": 2}
    assert graded.notebooks["lab"].count(b"image/png") == 3
    assert "limit on output or figures" in notes(graded)


def test_the_notebook_limit_ends_endless_runaways(tmp_path):
    with Lab(make_course(tmp_path, limits={**LIMITS, "notebook_seconds": 2})).judging() as lab:
        document = lab.notebook()
        document["cells"][6:6] = [
            cell(f"import time; time.sleep(2 + {n} / 100)") for n in range(40)
        ]
        graded = lab.grade(document)
    assert scores(graded) == {"check_double": 4, "check_total": 0}
    assert "used up its time" in notes(graded)


def test_no_child_outlives_its_submission(lab):
    code = """
subprocess.Popen(['sleep', '19.4321'], start_new_session=True)
os.system('(setsid sleep 19.4321 &) &')
time.sleep(0.1)
"""
    assert scores(lab.grade(with_cell(lab, code)))["check_double"] == 4
    commands = [it.info["cmdline"] for it in psutil.process_iter(["cmdline"])]
    assert ["sleep", "19.4321"] not in commands


def test_a_busy_machine_does_not_cause_a_timeout(lab):
    """Half a second of work under a one-second limit, on a core shared with five others."""
    lab.grade(lab.notebook())
    core = [min(os.sched_getaffinity(0))]
    graders = psutil.Process(lab.pool.judges[0].running[0].pid).children(recursive=True)
    spin = "import time\nend = time.time() + 15\nwhile time.time() < end: pass"
    hogs = [
        subprocess.Popen([sys.executable, "-c", spin], start_new_session=True) for _ in range(5)
    ]
    try:
        for process in [*graders, *(psutil.Process(hog.pid) for hog in hogs)]:
            process.cpu_affinity(core)
        work = "end = time.process_time() + 0.5\nwhile time.process_time() < end:\n    pass"
        graded = lab.grade(with_cell(lab, work))
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    assert scores(graded)["check_double"] == 4
    assert not notes(graded)
