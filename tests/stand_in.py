"""A strict imitation of CuPy, so that any machine can run the code meant for a GPU.

It offers only names that CuPy 14 has. Its arrays refuse to meet NumPy's or to turn into them
unasked. It counts uploads, calls that give more than a view, and every read for which the host
would have to wait on a real device. Its `add.at` adds in no fixed order, as CuPy's atomic one does,
and its `maximum.at` rounds float64 to float32, as CuPy's does. An index out of range raises here,
though CuPy would wrap it round.
"""

from collections import Counter
from types import ModuleType, SimpleNamespace

import numpy as np
import scipy.special

FUNCTIONS = """
    abs arange array_equal ascontiguousarray broadcast_arrays concatenate copyto cos divide einsum
    empty empty_like exp expand_dims expm1 full isfinite log logaddexp maximum multiply ones pad
    roll sign sin split sqrt stack subtract tanh tile vdot where zeros zeros_like
"""
WAITING_FUNCTIONS = "flatnonzero nonzero unique"  # the size of their result depends on the data
METHODS = """
    all any argmax astype copy flatten max mean ravel reshape sum swapaxes take transpose var view
"""
VIEWS = ("reshape", "swapaxes", "transpose", "view", "split", "expand_dims", "broadcast_arrays")
READING_METHODS = "item tolist __bool__ __float__ __int__"
_BINARY = "add sub mul truediv pow matmul and or"
_IN_PLACE = [f"__i{name}__" for name in _BINARY.split()]  # these return the very same array
_OTHER_OPERATORS = "neg abs invert lt le gt ge eq ne"

transfers = Counter()  # "uploads", "reads", "calls", "generators", and results in "float64"
_order = np.random.default_rng(0)


class ndarray:
    __array_ufunc__ = None  # so that `numpy_array + this` comes to this class, and is refused
    __hash__ = None

    def __init__(self, data):
        self._data = np.asarray(data)

    def __array__(self, *_, **__):
        raise TypeError("A device array does not turn into a NumPy array unasked. Use .get().")

    def __getattr__(self, name):
        if name in ("shape", "dtype", "ndim", "size", "T", "mT"):
            found = getattr(self._data, name)
            return _wrapped(found) if name.endswith("T") else found
        raise AttributeError(name)

    def __len__(self):
        return len(self._data)

    def __iter__(self):
        return map(_wrapped, self._data)

    def __getitem__(self, index):
        parts = _index(index)
        copied = any(isinstance(part, np.ndarray) for part in parts)
        return (_counted if copied else _wrapped)(self._data[parts])

    def __setitem__(self, index, value):
        self._data[_index(index)] = _bare(value)
        transfers["calls"] += 1

    def get(self):
        transfers["reads"] += 1
        return self._data.copy()


def _bare(item):
    if isinstance(item, np.ndarray):
        raise TypeError("A NumPy array was mixed with a device array.")
    if isinstance(item, tuple | list):
        return type(item)(map(_bare, item))
    return item._data if isinstance(item, ndarray) else item


def _wrapped(result):
    if isinstance(result, tuple | list):
        return type(result)(map(_wrapped, result))
    return ndarray(result) if isinstance(result, np.ndarray | np.generic) else result


def _counted(result):
    transfers["calls"] += 1
    transfers["float64"] += getattr(result, "dtype", None) == "float64"
    return _wrapped(result)


def _index(index):
    parts = _bare(index if isinstance(index, tuple) else (index,))
    transfers["reads"] += any(getattr(part, "dtype", None) == np.bool_ for part in parts)
    return parts


def _on_device(function, reads=False):
    def call(*arguments, **options):
        if unknown := options.keys() & {"initial", "where"}:
            raise TypeError(f"CuPy has no option {unknown}.")
        transfers["reads"] += reads
        result = function(*_bare(arguments), **{k: _bare(v) for k, v in options.items()})
        result = _wrapped(result) if function.__name__ in VIEWS else _counted(result)
        return arguments[0] if function.__name__ in _IN_PLACE else result

    return call


def _asarray(x, dtype=None):
    transfers["uploads"] += not isinstance(x, ndarray)
    return ndarray(np.asarray(x._data, dtype) if isinstance(x, ndarray) else np.array(x, dtype))


def _add_at(table, ids, rows):
    if table.dtype.kind != "f":
        raise TypeError(f"CuPy's add.at does not take every kind of {table.dtype}.")
    table, ids, rows = _bare((table, ids, rows))
    order = _order.permutation(len(ids))
    _counted(np.add.at(table, ids[order], rows[order]))


def _maximum_at(table, ids, rows):
    np.maximum.at(table, ids, rows.astype(np.float32))


class _RandomState:
    def __init__(self, seed, method):
        transfers["generators"] += 1
        self.seed(seed)

    def seed(self, seed):
        self.random_sample = _on_device(np.random.default_rng(seed).random)


class CUDARuntimeError(RuntimeError):
    def __init__(self, status):
        super().__init__(f"error {status}")
        self.status = status


_operators = [f"{side}{name}" for name in _BINARY.split() for side in ("", "r", "i")]
for _name in (*METHODS.split(), *map("__{}__".format, _operators + _OTHER_OPERATORS.split())):
    setattr(ndarray, _name, _on_device(getattr(np.ndarray, _name)))
for _name in READING_METHODS.split():
    setattr(ndarray, _name, _on_device(getattr(np.ndarray, _name), reads=True))


def imitation():
    """A module to stand where `import cupy` looks."""
    cupy = ModuleType("cupy")
    for names, reads in ((FUNCTIONS, False), (WAITING_FUNCTIONS, True)):
        vars(cupy).update({name: _on_device(getattr(np, name), reads) for name in names.split()})
    windows = _on_device(np.lib.stride_tricks.sliding_window_view, reads=True)
    cupy.lib = SimpleNamespace(stride_tricks=SimpleNamespace(sliding_window_view=windows))
    cupy.ndarray, cupy.asarray, cupy.inf = ndarray, _asarray, np.inf
    cupy.maximum.at = _on_device(_maximum_at)
    cupy.add = SimpleNamespace(at=_add_at)
    cupy.random = SimpleNamespace(RandomState=_RandomState)
    cupy.cuda = SimpleNamespace(
        curand=SimpleNamespace(CURAND_RNG_PSEUDO_PHILOX4_32_10=161),
        runtime=SimpleNamespace(
            getDeviceCount=lambda: 1,
            driverGetVersion=lambda: 12090,
            CUDARuntimeError=CUDARuntimeError,
        ),
    )
    return cupy


def let_numpy_dispatch(monkeypatch):
    """As CuPy does, take the calls of NumPy's functions, and NumPy arrays as indices.

    The library never relies on that. The lessons do, so that they can be written with `np`.
    """

    def function(_, called, types, arguments, options):
        return (
            _asarray(*arguments)
            if called is np.asarray
            else _on_device(called)(*arguments, **options)
        )

    def ufunc(_, called, method, *arguments, **options):
        arguments = [x.item() if isinstance(x, np.generic) else x for x in arguments]
        return _on_device(getattr(called, method))(*arguments, **options)

    def index(parts):
        parts = parts if isinstance(parts, tuple) else (parts,)
        return tuple(part._data if isinstance(part, ndarray) else part for part in parts)

    monkeypatch.setattr(ndarray, "__array_function__", function, raising=False)
    monkeypatch.setattr(ndarray, "__array_ufunc__", ufunc)
    monkeypatch.setitem(globals(), "_index", index)


def special_functions():
    """A module to stand where `import cupyx.scipy.special` looks."""
    special = ModuleType("cupyx.scipy.special")
    special.ndtr = _on_device(scipy.special.ndtr)
    return special
