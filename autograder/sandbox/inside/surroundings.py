"""What a notebook finds around it when it is graded: fixed randomness, and some stand-ins."""

import contextlib
import fnmatch
import importlib
import os
import pickle
import sys
import traceback
import types
from typing import Any

from autograder.sandbox.inside.answers import entropy


def seed(number: int) -> None:
    """Fix Python's and numpy's global generators, and all that would come from the system."""
    entropy.take_over()
    entropy.seed(number)


class Store(dict[str, Any]):
    """For `%store` and `%cd`. IPython's own lies on disk, outside the scratch folder."""

    def keys(self, pattern: str = "*") -> Any:
        return fnmatch.filter(self, pattern)


def add_kernel_magics(shell: Any) -> None:
    """ipykernel has these beyond IPython's. Most only talk to the browser."""
    shell.db = Store()
    shell.extension_manager.load_extension("storemagic")
    for name in ("autosave", "clear", "connect_info", "less", "man", "more", "qtconsole"):
        shell.register_magic_function(lambda line: None, magic_name=name)


def avoid_proc() -> None:
    """Only a submission's first process may read /proc/self; threadpoolctl has another way."""
    with contextlib.suppress(ImportError):
        importlib.import_module("threadpoolctl").__dict__["_HAS_PROCFS"] = False


def copy_batches_from_workers() -> None:
    """Have the workers of PyTorch's `DataLoader` send their tensors as copies.

    To share them, they would need a named socket. A worker never uses a batch again, so a copy
    does as well. Between other processes it would not, and there the socket is refused.
    """

    def as_copy(tensor: Any) -> Any:
        return pickle.loads, (pickle.dumps(tensor.clone()),)  # a view would bring all its data

    def in_child() -> None:
        if "torch" not in sys.modules:
            return
        callers = {it.f_globals.get("__name__") for it, _ in traceback.walk_stack(sys._getframe())}
        if "torch.utils.data.dataloader" in callers:
            from multiprocessing.reduction import ForkingPickler

            ForkingPickler.register(sys.modules["torch"].Tensor, as_copy)

    os.register_at_fork(after_in_child=in_child)


def warm_up() -> None:
    """scikit-learn looks for thread pools on its first fit, which would be once a submission."""
    with contextlib.suppress(KeyError, AttributeError):
        sys.modules["sklearn.utils.parallel"]._get_threadpool_controller()


class Absent(types.ModuleType):
    """Accepts any use and does nothing, so that the rest of the cell still runs."""

    __path__: list[str] = []

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Absent(f"{self.__name__}.{name}")

    def __call__(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        print(f"{self.__name__} works only in Colab, so it was skipped.")
        return {}


def allow_colab_imports(shell: Any) -> None:
    """Stand in for Colab in a cell that imports it outright.

    Code that tries the import must see it fail.
    """

    def before(info: Any) -> None:
        lines = info.raw_cell.splitlines()
        if any(line.startswith(("from google.colab", "import google.colab")) for line in lines):
            try:
                import google  # type: ignore[import-not-found,import-untyped,unused-ignore]
            except ImportError:
                google = sys.modules["google"] = Absent("google")
            google.colab = Absent("google.colab")
            for part in ("", ".drive", ".files", ".output", ".patches", ".userdata"):
                sys.modules[f"google.colab{part}"] = Absent(f"google.colab{part}")

    shell.events.register("pre_run_cell", before)
