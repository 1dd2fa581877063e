"""numpy's arrays and scalars, SciPy's sparse matrices, and PyTorch's tensors as arrays."""

import functools
import math
import re
import sys
from collections.abc import Callable
from typing import Any

from autograder.wire.standard import Split, typed

MAX_BYTES = 128 * 2**20
MAX_EMPTY_SIDE = 10**6  # an array with no elements costs no bytes, whatever its shape
RAW = re.compile(r"[<>|]([biufcSU][1-9]\d{0,6}|[mM]8(\[[1-9]?\d{0,3}[a-zA-Z]{1,2}\])?)")
FORMATS = ("coo", "csr", "csc", "bsr", "lil", "dok")


def split(value: Any) -> Split:
    np, torch, sparse = map(sys.modules.get, ("numpy", "torch", "scipy.sparse"))
    kind = type(value)  # which, unlike `isinstance`, the value has no say in
    if np is None:
        return None
    if issubclass(kind, np.ndarray):
        return _split_array(np, value)
    if issubclass(kind, np.generic):
        if value.dtype.kind in "biuf" and value.dtype.itemsize <= 8:
            return "number", [value.dtype.str, value.item()]
        return "scalar", [np.asarray(value)]
    if issubclass(kind, np.dtype):
        return "dtype", [np.empty(0, value)]
    if torch and issubclass(kind, torch.Tensor):
        return _split_tensor(torch, value)
    if torch and kind is torch.Size:
        return "", [tuple(value)]
    if sparse and issubclass(kind, (sparse.spmatrix, sparse.sparray)) and value.ndim <= 2:
        return _split_sparse(sparse, value)
    return None


def _split_array(np: Any, value: Any) -> Split:
    if value.nbytes > MAX_BYTES:
        raise OverflowError
    if type(value) is not np.ndarray and isinstance(value, np.ma.MaskedArray):
        if value is np.ma.masked:
            return "masked", []
        return "masked array", [np.asarray(value.data), np.ma.getmaskarray(value)]
    array, shape = np.asarray(value), list(value.shape)
    if names := array.dtype.names:
        fields = [array[name] for name in names]
        return "records", [shape, isinstance(value, np.recarray), list(names), fields]
    if RAW.fullmatch(array.dtype.str):
        return "array", [shape, array.dtype.str, array.tobytes()]
    return "objects", [shape, array.ravel().tolist()]


def _split_tensor(torch: Any, tensor: Any) -> Split:
    if tensor.device.type != "cpu" or tensor.is_quantized or tensor.is_nested:
        return None
    if tensor.numel() * tensor.element_size() > MAX_BYTES:
        raise OverflowError
    tensor = tensor.detach().to_dense()
    if tensor.is_floating_point() and tensor.dtype not in (torch.half, torch.double):
        tensor = tensor.float()  # numpy has no bfloat16
    return "tensor", [tensor.numpy(force=True)]


def _split_sparse(sparse: Any, value: Any) -> Split:
    kind = "matrix" if isinstance(value, sparse.spmatrix) else "array"
    shape = [int(side) for side in value.shape]
    if value.format == "dia":
        return "diagonals", [kind, shape, value.data, value.offsets]
    entries = value.tocoo()
    places = [entries.row, entries.col][-len(shape) :]
    return "sparse", [kind, shape, value.format, entries.data, places]


def array_of(value: Any, kinds: str = "biufcSUmMOV", ndim: int | None = None) -> Any:
    """Return the value, which must be a plain array of one of these kinds."""
    import numpy as np

    if typed(value, np.ndarray).dtype.kind not in kinds or ndim not in (None, value.ndim):
        raise TypeError("an array of another kind")
    return value


def _size(shape: list[int]) -> int:
    if len(typed(shape, list)) > 32 or not all(0 <= typed(side, int) < 2**63 for side in shape):
        raise ValueError("not a shape")
    return math.prod(shape)


def _empty_rows(shape: list[int], *_: Any) -> int:
    rows = 0 if _size(shape) else math.prod(side or 1 for side in shape)
    if rows > MAX_EMPTY_SIDE:
        raise OverflowError
    return rows


def _array(shape: list[int], dtype: str, data: bytes) -> Any:
    import numpy as np

    if not RAW.fullmatch(dtype):
        raise ValueError("not raw data")
    array = np.frombuffer(typed(data, bytes), dtype).reshape(shape)
    if array.dtype.kind == "b":  # a truth value can be forged as a byte other than 0 or 1
        return array.view("u1").astype(bool)
    if array.dtype.kind == "U":
        letters = np.frombuffer(data, f"{dtype[0]}u4")
        broken = (letters > sys.maxunicode) | ((letters >= 0xD800) & (letters < 0xE000))
        mended = np.where(broken, ord("?"), letters).astype(letters.dtype)
        return mended.view(dtype).reshape(shape)
    return array.copy()


def _objects(shape: list[int], items: list[Any]) -> Any:
    import numpy as np

    if _size(shape) != len(typed(items, list)):
        raise ValueError("items are missing")
    return np.fromiter(items, object, len(items)).reshape(shape)


def _records(shape: list[int], attributes: bool, names: list[str], fields: list[Any]) -> Any:
    import numpy as np

    pairs = list(zip(typed(names, list), map(array_of, typed(fields, list)), strict=True))
    if not pairs or any(list(field.shape[: len(shape)]) != shape for _, field in pairs):
        raise ValueError("the fields differ in shape")
    layout = [(typed(name, str), field.dtype, field.shape[len(shape) :]) for name, field in pairs]
    records = np.zeros(shape, layout)
    for name, field in pairs:
        records[name] = field
    return records.view(np.recarray) if attributes is True else records


def _number(dtype: str, value: Any) -> Any:
    import numpy as np

    if not RAW.fullmatch(dtype) or dtype[1] not in "biuf":
        raise ValueError("not a number")
    return np.dtype(dtype).type(typed(value, bool, int, float))


def _masked(*parts: Any) -> Any:
    import numpy as np

    if not parts:
        return np.ma.masked
    data, mask = map(array_of, parts)
    if data.shape != mask.shape:
        raise ValueError("the mask has another shape")
    return np.ma.MaskedArray(data, mask)


@functools.cache
def _tensor_type() -> type:
    import numpy as np

    class TensorValues(np.ndarray):  # type: ignore[type-arg,unused-ignore]
        """An array that was a tensor. It is one again when passed to a notebook, or to PyTorch."""

        def numpy(self) -> Any:
            return np.asarray(self)

        def detach(self) -> Any:
            return self

        cpu = detach

        def __reduce_ex__(self, protocol: Any) -> Any:
            return as_tensor, (np.array(self),)

        @classmethod
        def __torch_function__(
            cls, function: Any, kinds: Any, args: Any, kwargs: Any = None
        ) -> Any:
            args = [as_tensor(np.array(it)) if isinstance(it, cls) else it for it in args]
            return function(*args, **kwargs or {})

    TensorValues.__qualname__ = TensorValues.__name__  # or it is taken for a class of the test's
    return TensorValues


def as_tensor(array: Any) -> Any:
    return sys.modules["torch"].from_numpy(array)


def _sparse_type(name: str, kind: str) -> Any:
    import scipy.sparse

    return getattr(scipy.sparse, {"matrix": f"{name}_matrix", "array": f"{name}_array"}[kind])


def _sparse(kind: str, shape: list[int], layout: str, data: Any, places: list[Any]) -> Any:
    if layout not in FORMATS or not 1 <= len(shape) <= 2:
        raise ValueError("not a sparse matrix")
    indices = tuple(array_of(it, "i", 1) for it in typed(places, list))
    # The constructor checks each index, which SciPy's compiled code takes on trust.
    entries = _sparse_type("coo", kind)((array_of(data, "biufc", 1), indices), shape=tuple(shape))
    return entries.asformat(layout)


def _diagonals(kind: str, shape: list[int], data: Any, offsets: Any) -> Any:
    reach = sum(shape)
    if any(abs(offset) > reach for offset in array_of(offsets, "i", 1).tolist()):
        raise ValueError("a diagonal lies outside")
    return _sparse_type("dia", kind)((array_of(data, "biufc", 2), offsets), shape=tuple(shape))


def _sparse_rows(kind: str, shape: list[int], layout: Any, *_: Any) -> int:
    _size(shape)
    return sum(shape) * (16 if isinstance(layout, str) and layout == "lil" else 1)


BUILDERS: dict[str, Callable[..., Any]] = {
    "array": _array,
    "objects": _objects,
    "records": _records,
    "tensor": lambda array: array_of(array, "biufc").view(_tensor_type()),
    "number": _number,
    "scalar": lambda array: array_of(array, ndim=0)[()],
    "dtype": lambda array: array_of(array).dtype,
    "masked": _masked,
    "masked array": _masked,
    "sparse": _sparse,
    "diagonals": _diagonals,
}
IMPLIED: dict[str, Callable[..., int]] = {
    "array": _empty_rows,
    "objects": _empty_rows,
    "sparse": _sparse_rows,
    "diagonals": _sparse_rows,
}
