"""Work that is right in Jupyter earns its points: each habit is run by nbclient, then graded.

A habit is an answer, which must make `f(3)` give 6, and the cell that follows the tests.
"""

import os
import uuid

import nbclient
import nbformat
import pytest
from authoring import answer, cell, check, locked, notebook
from harness import Lab, make_course, scores

F = "def f(x):\n    return 2 * x"
ABSOLUTE = f"/tmp/autograder-test-{uuid.uuid4().hex}"


def using(value, before=""):
    """An answer that is right only if `value` is 2 when it is called."""
    return f"{before}\ndef f(x):\n    return x * ({value})"


ASKS = "import os, sys\nfrom ipykernel.zmqshell import ZMQInteractiveShell\nip = get_ipython()"
IN_A_NOTEBOOK = [
    "ip.kernel",
    "ip.has_trait('kernel')",
    "'IPKernelApp' in ip.config",
    "ip.config['IPKernelApp']['connection_file'].endswith('.json')",
    "type(ip).__name__ == 'ZMQInteractiveShell'",
    "'ipykernel.zmqshell' in str(ip)",
    "isinstance(ip, ZMQInteractiveShell)",
    "'JPY_PARENT_PID' in os.environ",
    "ip.kernel.shell is ip and ip.kernel.language_info['name'] == 'python'",
    "ip.kernel.get_parent()['header']['msg_id'] == ip.parent_header['msg_id']",
]
HABITS = {
    "plain": F,
    "wrong": "def f(x):\n    return x + 2",
    "error after the answer": f"{F}\n1 / 0",
    "error before the answer": f"1 / 0\n{F}",
    "prints and warns": "import warnings\ndef f(x):\n    print(x, flush=True)\n"
    "    warnings.warn('careful')\n    return 2 * x",
    "the stream's encoding": using("len(sys.stdout.encoding) - 3", "import sys"),
    "asks whether it has a terminal": using("2 + sys.stdout.isatty()", "import sys"),
    "thread pool": using(
        "pool.submit(abs, -2).result()",
        "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\n"
        "pool.submit(abs, 1).result()",
    ),
    "worker thread": using(
        "asked.put(1) or told.get()",
        "import queue, threading\nasked, told = queue.Queue(), queue.Queue()\n"
        "def work():\n    while True:\n        told.put(asked.get() + 1)\n"
        "threading.Thread(target=work, daemon=True).start()",
    ),
    "dask array": using("int(da.ones(2).sum().compute())", "import dask.array as da") + "\nf(1)",
    "helper process": using(
        "int(print(2, file=cat.stdin, flush=True) or cat.stdout.readline())",
        "import subprocess\ncat = subprocess.Popen('cat', stdin=-1, stdout=-1, text=True)",
    ),
    "progress bar": using("sum(tqdm([1, 1], file=sys.stdout))", "import sys\nfrom tqdm import tqdm")
    + "\nf(1)",
    "folder that is removed later": (
        using(
            "int(open(f'{d.name}/n').read())", "import tempfile\nd = tempfile.TemporaryDirectory()"
        )
        + "\nprint(2, file=open(f'{d.name}/n', 'w'), flush=True)",
        "d.cleanup()",
    ),
    "file that is rewritten later": (
        using("int(open('n').read())", "!echo 2 > n"),
        "!echo 3 > n",
    ),
    "open file": using("int(held.seek(0) or held.read())", "!echo 2 > h\nheld = open('h')"),
    "database that is closed later": (
        using(
            "db.execute('select a from t').fetchone()[0]",
            "import sqlite3\ndb = sqlite3.connect('d.db')\ndb.execute('create table t(a)')\n"
            "db.execute('insert into t values (2)')\ndb.commit()",
        ),
        "db.execute('drop table t')\ndb.commit()\ndb.close()",
    ),
    "absolute temporary path": using(
        f"int(open({ABSOLUTE!r}).read())", f"print(2, file=open({ABSOLUTE!r}, 'w'), flush=True)"
    ),
    "sets a file's time": using(
        "os.utime('t', (1, 2)) or os.path.getmtime('t')", "import os\nopen('t', 'w').close()"
    ),
    "touches a file": using(
        "os.utime('u') or 1 + (os.path.getmtime('u') > 9)", "import os\n!touch -d @5 u"
    ),
    "copies a file with its time": using(
        "os.path.getmtime(shutil.copy2('v', 'w'))", "import os, shutil\n!touch -d @2 v"
    ),
    "runs its own script": using(
        "int(subprocess.check_output('./s.sh'))",
        "import subprocess\n!printf '#!/bin/sh\\necho 2' > s.sh; chmod +x s.sh",
    ),
    "changes folder": using("int(open('../m').read())", "!echo 2 > m; mkdir sub\n%cd sub"),
    "home folder": using("len(os.path.expanduser('~')) and 2", "import os"),
    "archive": using(
        "len(os.listdir('out'))",
        "import os, shutil\n!mkdir in; touch in/a in/b\n"
        "shutil.unpack_archive(shutil.make_archive('z', 'gztar', 'in'), 'out')",
    ),
    "time zone": using(
        "datetime(2020, 6, 1, tzinfo=ZoneInfo('Europe/Paris')).utcoffset().seconds // 3600",
        "from datetime import datetime\nfrom zoneinfo import ZoneInfo",
    ),
    "table in a time zone": using(
        "pd.Series(pd.date_range('2020-06', periods=1, tz='UTC')).dt.tz_convert('CET').dt.hour[0]",
        "import pandas as pd",
    ),
    "every font": using(
        "2 * all(open(it.fname, 'rb').read(4) for it in fontManager.ttflist)",
        "from matplotlib.font_manager import fontManager",
    ),
    "user's name": using(
        "bool(getpass.getuser()) + bool(platform.platform())", "import getpass, platform"
    ),
    "counts cores": using(
        "1 + bool(os.cpu_count() and psutil.virtual_memory())", "import os, psutil"
    ),
    "own module": using("mine.two", "!echo 'two = 2' > mine.py\nimport mine"),
    "pickles its own class": using(
        "pickle.loads(pickle.dumps(Two())).n", "import pickle\nclass Two:\n    n = 2"
    ),
    "cache and recursion": "import functools, sys\nsys.setrecursionlimit(9000)\n@functools.cache\n"
    "def down(n):\n    return n and down(n - 1)\ndef f(x):\n    return 2 * x + down(2000)",
    "logging to a file": using(
        "logging.getLogger('own').error('x') or 2",
        "import logging\nlogging.getLogger('own').addHandler(logging.FileHandler('log'))",
    ),
    "alarm": using("signal.alarm(0) + 2", "import signal"),
    "memory map": using(
        "int(mapped[0])",
        "import numpy as np\nmapped = np.memmap('m.bin', mode='w+', shape=3)\nmapped[0] = 2",
    ),
    "awaits": using("two", "import asyncio\ntwo = await asyncio.sleep(0, 2)"),
    "asks about its memory": using("2 * bool(psutil.Process().memory_info())", "import psutil"),
    "a kernel's own magics": f"%autosave 60\n%clear\n%cd .\n{F}",
    "timed cell": f"%%time\n{F}",
    "captured cell": f"%%capture\n{F}",
    "main guard": f"if __name__ == '__main__':\n    two = 2\n{using('two')}",
    "draws": using("len(plt.plot([1], [1], [2], [2]))", "import matplotlib.pyplot as plt"),
    **{f"asks {question}": using(f"1 + bool({question})", ASKS) for question in IN_A_NOTEBOOK},
    "looks for ipykernel": using("1 + ('ipykernel' in sys.modules)", "import sys"),
    "widgets": using(
        "slider.value",
        "import ipywidgets as w\nslider = w.IntSlider(1)\n"
        "with w.Output():\n    w.interact(lambda n: n, n=slider)\nslider.value = 2",
    ),
    "progress widget": using(
        "1 + hasattr(tqdm([1]), 'container')", "from tqdm.auto import tqdm\nlist(tqdm([1]))"
    ),
    "listens to the browser": using(
        "1 + ('own' in comms.targets)",
        "comms = get_ipython().kernel.comm_manager\ncomms.register_target('own', print)",
    ),
    "deletes the answer later": (F, "del f"),
    "redefines the answer later": (F, "def f(x):\n    return 0"),
}
NEED_NAMESPACES = ("absolute temporary path",)
CHECK = """
%%check f
def test_shown(student):
    assert student.f(3) == 6

### BEGIN HIDDEN TESTS
def test_hidden(student):
    assert student.f(4) == 8
### END HIDDEN TESTS
"""
WITH_REFERENCE = "(student, reference):\n    assert student.f(4) == reference.f(4)"
PLAIN = "assert f(3) == 6\n### BEGIN HIDDEN TESTS\nassert f(4) == 8\n### END HIDDEN TESTS"


def parts(habit):
    return (HABITS[habit], "") if isinstance(HABITS[habit], str) else HABITS[habit]


@pytest.fixture(scope="module")
def in_jupyter(tmp_path_factory):
    """One kernel serves them all, each in a fresh folder and namespace."""
    cells = []
    for habit in HABITS:
        code, later = parts(habit)
        fresh = f"%reset -f\n%cd {tmp_path_factory.mktemp('kernel')}"
        cells += map(cell, [fresh, code, PLAIN, later])
    document = nbformat.from_dict(notebook(cells))
    nbclient.NotebookClient(document, allow_errors=True, timeout=120).execute()
    os.remove(ABSOLUTE)
    failed = [
        any(it.output_type == "error" for it in test.outputs) for test in document.cells[2::4]
    ]
    return {habit: int(not it) for habit, it in zip(HABITS, failed, strict=True)}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    cells = [
        locked("setup", "%load_ext autograder"),
        answer("f", f"### BEGIN SOLUTION\n{F}\n### END SOLUTION"),
        check("check", 1, CHECK),
        check("plain", 1, PLAIN),
        cell("", id="later"),
    ]
    with Lab(make_course(tmp_path_factory.mktemp("course"), cells, limits={})).judging() as lab:
        yield lab


def test_jupyter_passes_all_but_the_wrong_ones(in_jupyter):
    failed = [habit for habit, score in in_jupyter.items() if not score]
    assert failed == ["wrong", "error before the answer"]


@pytest.mark.parametrize("habit", HABITS)
def test_same_marks_as_in_jupyter(lab, in_jupyter, habit):
    code, later = parts(habit)
    graded = lab.grade(lab.notebook(f=code, later=later))
    if habit in NEED_NAMESPACES and graded.result.status == "needs review":
        pytest.skip("this host has no private /tmp")
    assert scores(graded) == dict.fromkeys(["check", "plain"], in_jupyter[habit])
    assert not os.path.exists(ABSOLUTE)


@pytest.mark.parametrize("habit", ["thread pool", "folder that is removed later"])
def test_the_solution_may_have_those_habits_too(tmp_path, habit):
    code, later = parts(habit)
    check_cell = CHECK.replace("(student):\n    assert student.f(4) == 8", WITH_REFERENCE)
    cells = [
        locked("setup", "%load_ext autograder"),
        answer("f", f"### BEGIN SOLUTION\n{code}\n### END SOLUTION"),
        check("check", 2, check_cell),
        cell(later or "pass", id="later"),
    ]
    with Lab(make_course(tmp_path, cells, limits={"call_seconds": 2})).judging() as lab:
        right, wrong = lab.grade(lab.notebook()), lab.grade(lab.notebook(f="f = lambda x: 6"))
    assert (scores(right), scores(wrong)) == ({"check": 2}, {"check": 1})


def test_a_wrong_answer_beside_a_thread_shows_no_hidden_input(lab):
    code = HABITS["worker thread"] + "\ndef f(x):\n    print(x, file=open('log', 'a'))\n"
    graded = lab.grade(lab.notebook(f=f"{code}    return open('log').read()"))
    assert scores(graded) == {"check": 0, "plain": 0}
    assert "'3\\n' == 6" in graded.result.marks[0].outcomes[0].reason
