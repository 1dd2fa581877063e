"""Real tensors, and a real `DataLoader` with workers.

PyTorch is too large to be a dependency. These run where a kernel named `torch` has it.
"""

import pytest
from authoring import answer, check, locked, notebook, save
from harness import Lab, make_course, needs_confinement, notes, scores
from jupyter_client.kernelspec import find_kernel_specs

pytestmark = pytest.mark.skipif("torch" not in find_kernel_specs(), reason="no kernel named torch")

SETUP = """%load_ext autograder
import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, TensorDataset, get_worker_info
"""
LOADING = """
def total(n):
    data = TensorDataset(torch.arange(n))
    return sum(int(x.sum()) for (x,) in DataLoader(data, batch_size=4, num_workers=2))
"""
LOADERS = {
    "in a call": LOADING,
    "also in the cell": f"{LOADING}total(3)",
    "lasting workers": """
loader = DataLoader(torch.arange(20), batch_size=4, num_workers=2, persistent_workers=True)
list(loader)
def total(n):
    return int(torch.cat(list(loader))[:n].sum())
""",
    "each worker has a share": """
class Numbers(IterableDataset):
    def __iter__(self):
        return iter(torch.arange(20)[get_worker_info().id :: 2])
def total(n):
    return int(sum(list(DataLoader(Numbers(), batch_size=None, num_workers=2))[:n]))
""",
    "more batches than open files": """
def total(n):
    return int(sum(list(DataLoader(torch.arange(300), num_workers=2))[:n]))
""",
}
CHECK_TOTAL = """%%check total
def test_shown(student):
    assert student.total(10) == 45

### BEGIN HIDDEN TESTS
def test_hidden(student, reference):
    assert student.total(20) == reference.total(20)
### END HIDDEN TESTS
"""
PLAIN = (
    "assert total(10) == 45\n### BEGIN HIDDEN TESTS\nassert total(5) == 10\n### END HIDDEN TESTS"
)
TENSORS = """
def scaled(x, dtype='float32'):
    return (torch.as_tensor(x, dtype=torch.float64).requires_grad_() * 2).to(getattr(torch, dtype))
def gradient(x):
    assert isinstance(x, torch.Tensor)
    x = x.clone().requires_grad_()
    (x**2).sum().backward()
    return {'gradient': x.grad, 'shape': x.shape, 'sparse': x.to_sparse(), 'one': x.sum()}
def layer():
    return torch.nn.Linear(2, 3)
"""
CHECK_TENSORS = """%%check scaled gradient layer
@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "half", "int8", "complex64"])
def test_types(student, dtype):
    assert_close(student.scaled([[1, 2]], dtype), [[2, 4]])
    assert student.scaled([1], dtype).dtype == dtype.replace("bfloat16", "float32")

def test_a_result_goes_back_as_a_tensor(student):
    found = student.gradient(student.scaled([1, 2]))
    assert_close(found["gradient"], [4, 8])
    assert_close(found["sparse"], [2, 4])
    assert found["shape"] == (2,) and found["one"].item() == 6

def test_a_module(student):
    layer, x = student.layer(), student.scaled([[1, 2]])
    assert_close(layer(x), x @ layer.weight.T + layer.bias, rtol=1e-4)
    assert [it.shape for it in layer.parameters()] == [(3, 2), (3,)]
"""
FULL = {"check": 2, "plain": 1, "tensors": 3}


def solution(code):
    return f"### BEGIN SOLUTION\n{code}\n### END SOLUTION"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    cells = [
        locked("setup", SETUP),
        answer("total", solution(LOADING)),
        check("check", 2, CHECK_TOTAL),
        check("plain", 1, PLAIN),
        answer("scaled", solution(TENSORS)),
        check("tensors", 3, CHECK_TENSORS),
    ]
    course = make_course(tmp_path_factory.mktemp("course"), limits={})
    save(course / "source/lab/lab.ipynb", notebook(cells, "torch"))
    with Lab(course).judging() as lab:
        yield lab


@pytest.mark.parametrize("kind", LOADERS)
def test_a_loader_with_workers_earns_its_points(lab, kind):
    assert scores(lab.grade(lab.notebook(total=LOADERS[kind]))) == FULL


def test_wrong_answers_lose_theirs(lab):
    total, scaled = LOADING.replace("sum()", "max()"), TENSORS.replace("x**2", "x**3")
    found = scores(lab.grade(lab.notebook(total=total, scaled=scaled)))
    assert found == {"check": 0, "plain": 0, "tensors": 2}


@needs_confinement
def test_a_tensor_that_other_processes_would_share_waits_for_a_person(lab):
    code = "def total(n):\n    queue = torch.multiprocessing.SimpleQueue()\n"
    code += "    queue.put(torch.arange(n))\n    return int(queue.get().sum())"
    graded = lab.grade(lab.notebook(total=code))
    assert [mark.score for mark in graded.result.marks] == [None, None, 3]
    assert "socket or semaphore" in notes(graded)
