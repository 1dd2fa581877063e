"""Students work in ipykernel, so our shell is held to what nbclient gets from one."""

import base64
import io
import json
import re

import nbclient
import nbformat
import numpy as np
import pytest
from authoring import answer, cell, check, notebook
from harness import Lab, make_course, needs_confinement, scores
from PIL import Image, ImageFilter, ImageOps

CASES = {
    "value": "x = 3\nx + 1",
    "history": "_, Out[1], len(In)",
    "semicolon": "x + 1;",
    "streams": "import sys\nprint('a', end='', flush=True)\nprint('b', file=sys.stderr)",
    "error": "print('before')\n1 / 0\nprint('after')",
    "syntax error": "def (",
    "line magics": "%precision 2\n%env COLOUR=red\nnames = %who_ls int\nnames",
    "cell magic": "%%capture kept\nprint('quiet')",
    "captured": "kept.stdout",
    "timing": "%%capture\n%time timed = 5\nclock = %timeit -o -q -n1 -r1 pass",
    "writefile": "%%writefile helper.py\ndef triple(x):\n    return 3 * x",
    "own module": "import helper\n%run helper.py\nhelper.triple(timed), triple(1)",
    "autoreload": "%load_ext autoreload\n%autoreload 2",
    "unknown magic": "%nothing",
    "shell escape": "!echo {x} $x",
    "shell capture": "listed = !echo one; echo two\nlisted",
    "bash": "%%bash\necho hello",
    "await": "import asyncio\nawait asyncio.sleep(0)\nawait asyncio.gather(asyncio.sleep(0, 1))",
    "task": "task = asyncio.ensure_future(asyncio.sleep(0, 7))",
    "awaited task": "await task",
    "rich": "from IPython.display import *\ndisplay(HTML('<b>b</b>'), Markdown('*m*'), JSON({'a': 1}))",
    "latex": "Math('x^2')",
    "updated": "shown = display('old', display_id=True)\nshown.update('new')",
    "cleared": "print('gone')\nclear_output()\nprint('kept')",
    "cleared later": "for n in range(3):\n    clear_output(wait=True)\n    print(n)\nclear_output(wait=True)",
    "figure": "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, 2]);",
    "shown figures": "for n in range(2):\n    plt.plot([n])\n    plt.show()\n    print(n, flush=True)",
    "svg": "%config InlineBackend.figure_format = 'svg'\nplt.plot([1]);",
    "widget": "import ipywidgets\nslider = ipywidgets.IntSlider(3)\nslider",
    "tqdm": "import io\nfrom tqdm import tqdm\nsum(tqdm(range(4), file=io.StringIO()))",
    "pandas": "import pandas as pd\npd.DataFrame([range(30)])",
    "source": "import inspect\ndef f(a):\n    return a * a\nprint(inspect.getsource(f))",
    "pickle": "import pickle\nclass Own:\n    n = 1\npickle.loads(pickle.dumps(Own())).n, __name__",
    "dataclass": "from dataclasses import dataclass\n@dataclass\nclass P:\n    x: 'int'\nP(1)",
    "joblib": "from joblib import Parallel, delayed\nParallel(2)(delayed(f)(n) for n in range(3))",
    "threads": "from concurrent.futures import *\nlist(ThreadPoolExecutor(2).map(f, [2]))",
    "multiprocessing": "import multiprocessing as mp, sys\n"
    "if sys.version_info >= (3, 14):\n    mp.set_start_method('fork', True)\n"  # or a kernel hangs
    "with mp.Pool(2) as p:\n    r = p.map(f, [3])\nr",
    "process pool": "with ProcessPoolExecutor(2) as p:\n    r = list(p.map(f, [4]))\nr",
    "files": "import pathlib, shutil, sqlite3, tempfile\npathlib.Path('a').touch()\n"
    "shutil.copy2('a', 'b')\nsqlite3.connect(tempfile.mkdtemp() + '/d').execute('create table t(a)')\n"
    "pathlib.Path('b').exists()",
}
NEED_SEMAPHORES = ("multiprocessing", "process pool")


def essence(outputs):
    found = []
    for output in outputs:
        if output["output_type"] == "stream":
            text = "".join(output["text"]).replace("\r\n", "\n")
            if found and found[-1][0] == output["name"]:
                text = found.pop()[1] + text
            found.append((output["name"], text))
        elif output["output_type"] == "error":
            found.append(("error", output["ename"]))
        else:
            text = re.sub("0x[0-9a-f]+", "", output["data"]["text/plain"])
            found.append((output["output_type"], sorted(output["data"]), text))
    return found


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    cells = [cell(code) for code in CASES.values()]
    real = nbformat.from_dict(notebook(cells))
    folder = str(tmp_path_factory.mktemp("kernel"))
    nbclient.NotebookClient(
        real, allow_errors=True, resources={"metadata": {"path": folder}}
    ).execute()
    course = make_course(
        tmp_path_factory.mktemp("course"), [answer("empty", "pass"), *cells], config=""
    )
    with Lab(course).judging() as lab:
        document = lab.notebook(empty="")
        ours = json.loads(lab.grade(document).notebooks["lab"])["cells"][1:]
    return dict(zip(CASES, zip(ours, real.cells, strict=True), strict=True))


@pytest.mark.parametrize("kind", CASES)
def test_same_outputs_as_ipykernel(both, kind):
    ours, real = (essence(it["outputs"]) for it in both[kind])
    if kind in NEED_SEMAPHORES and ours == [("error", "PermissionError")]:
        pytest.skip("this host has no private semaphores")
    assert ours == real


@needs_confinement
def test_work_that_needs_semaphores_is_flagged_where_they_cannot_be_private(tmp_path, monkeypatch):
    monkeypatch.setenv("AUTOGRADER_NO_NAMESPACES", "1")
    cells = [
        answer("size", "def size(x):\n    return abs(x)"),
        check("test", 1, "assert size(-1) == 1"),
    ]
    pooled = (
        "import multiprocessing\ndef size(x):\n    return multiprocessing.Pool(1).apply(abs, [x])"
    )
    with Lab(make_course(tmp_path, cells, config="")).judging() as lab:
        assert scores(lab.grade(lab.notebook())) == {"test": 1}
        result = lab.grade(lab.notebook(size=pooled)).result
    assert (result.status, result.marks[0].score) == ("needs review", None)


def test_ipythons_slow_tracebacks_are_never_made(tmp_path):
    spy = "made = []\nget_ipython().InteractiveTB.structured_traceback = lambda *a, **k: made.append(1)"
    cells = [answer("spy", spy), cell("1 / 0"), check("none", 1, "assert not made")]
    with Lab(make_course(tmp_path, cells, config="")).judging() as lab:
        assert scores(lab.grade(lab.notebook())) == {"none": 1}


FIGURES = {
    "plain": "plt.plot([1, 3, 2], 'v-')\nplt.title('Title')\nplt.ylabel('$y_1$')",
    "constrained": "fig, axes = plt.subplots(1, 2, layout='constrained')\nfig.colorbar(axes[0].imshow([[1, 2]]))\naxes[1].semilogy([1, 100], '^')",
    "images upside down": "plt.rc('image', origin='lower')\nplt.imshow([[1, 2], [3, 4]])",
    "legend outside": "plt.plot([1, 2], label='a long label, far outside')\nplt.legend(loc=(1.2, 0.5))",
}


@pytest.mark.parametrize("kind", FIGURES)
def test_a_figure_looks_as_ipython_draws_it(tmp_path, kind):
    code = f"import matplotlib.pyplot as plt\n{FIGURES[kind]}\nplt.show()"
    stock = (
        "%config InlineBackend.print_figure_kwargs = {'bbox_inches': 'tight', 'pad_inches': 0.1}"
    )
    cells = [answer("empty", "pass"), cell(code), cell(stock), cell(code)]
    with Lab(make_course(tmp_path, cells, config="")).judging() as lab:
        ran = json.loads(lab.grade(lab.notebook()).notebooks["lab"])["cells"]

    ours, theirs = (
        Image.open(io.BytesIO(base64.b64decode(ran[n]["outputs"][0]["data"]["image/png"])))
        for n in (1, 3)
    )
    # matplotlib signs its own files. It draws what reaches beyond our margin.
    assert "Software" in theirs.info and ("Software" in ours.info) == (kind == "legend outside")
    assert ours.size == pytest.approx(theirs.size, abs=12)  # it pads boxes, and we pad the ink
    ours, theirs = ink(ours), ink(theirs)
    assert ours.size == pytest.approx(theirs.size, abs=2)
    theirs = theirs.resize(ours.size, Image.Resampling.NEAREST)
    assert max(stray(ours, theirs), stray(theirs, ours)) < 100


def stray(picture, other):
    """How far a pixel's colour lies outside those that the other has within two pixels of it."""
    low, high = (other.filter(it(5)) for it in (ImageFilter.MinFilter, ImageFilter.MaxFilter))
    pixels = np.asarray(picture, int)
    return np.abs(pixels - pixels.clip(np.asarray(low), np.asarray(high))).max()


def ink(picture):
    """The part that is not white."""
    colours = picture.convert("RGB")
    return colours.crop(ImageOps.invert(colours).getbbox())
