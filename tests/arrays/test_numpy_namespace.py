"""`opwright.numpy`: its names, its lists of traced values, and its arrays that can be filled."""

import copy
import importlib
import pickle
import pkgutil
import subprocess
import sys
import textwrap

import numpy
import pandas as pd
import pytest
import scipy.interpolate
import scipy.linalg
import scipy.sparse
import scipy.stats

import opwright as ow
import opwright.numpy as np
from tests.memory import traced_memory

X = numpy.array([0.7, -1.3, 2.1])
PLAIN = numpy.arange(1.0, 7.0).reshape(2, 3)
MODULES = [
    "numpy",
    *(each.name for each in pkgutil.walk_packages(np.__path__, "opwright.numpy.") if "._" not in each.name),
]


def under_tape(function):
    def run(x):
        with ow.GradientTape() as tape:
            result = function(tape.watch(x))
        return numpy.asarray(result)

    return run


TRANSFORMS = {
    "vjp": lambda f: lambda x: ow.vjp(f, x)[0],
    "jvp": lambda f: lambda x: ow.jvp(f, (x,), (x,))[0],
    "vmap": lambda f: lambda x: ow.vmap(f)(numpy.stack([2 * x, x]))[1],
    "jit": ow.jit,
    "tape": under_tape,
}
each_transform = pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)


def as_function(source, module):
    """The function of `x` whose last line is its result, with `module` as its `np`."""
    *statements, result = source.split("; ")
    names = {"np": module, "PLAIN": PLAIN, "scipy": scipy, "pd": pd, "copy": copy}
    exec("def function(x):\n" + textwrap.indent("\n".join([*statements, f"return {result}"]), "    "), names)  # noqa: S102
    return names["function"]


def assert_like_numpy(source, transform):
    found, expected = transform(as_function(source, np))(X.copy()), as_function(source, numpy)(X.copy())
    numpy.testing.assert_allclose(found, numpy.asarray(expected), rtol=1e-6, strict=True)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("name", [name.removeprefix("opwright.") for name in MODULES])
def test_a_module_has_every_public_name(name):
    original, mirror = importlib.import_module(name), importlib.import_module(f"opwright.{name}")
    names = {}
    exec(f"from opwright.{name} import *", names)  # noqa: S102
    assert set(getattr(original, "__all__", ())) <= set(names)
    assert [each for each in dir(original) if not each.startswith("_") and not hasattr(mirror, each)] == []
    assert pkgutil.resolve_name(f"opwright.numpy:{name.removeprefix('numpy').lstrip('.')}") is mirror


def test_every_public_submodule_is_mirrored():
    submodules = {each.name for each in pkgutil.iter_modules(numpy.__path__) if not each.name.startswith("_")}
    internal = {"conftest", "core", "distutils", "matrixlib", "tests"}
    assert {f"opwright.numpy.{name}" for name in submodules - internal} <= set(MODULES)


def test_importing_it_neither_imports_scipy_nor_changes_numpy():
    script = """
        import sys, numpy, numpy.linalg
        before = dict(vars(numpy)), dict(vars(numpy.linalg))
        import opwright, opwright.numpy as np
        opwright.grad(lambda x: np.sum(np.array([x, 1]) @ np.eye(2)))(1.0)
        assert "scipy" not in sys.modules
        assert all(vars(m)[k] is v for m, names in zip((numpy, numpy.linalg), before) for k, v in names.items())
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True)


def test_outside_a_transform_results_are_plain():
    results = np.zeros(2), np.r_[1, 2], np.mgrid[:2], np.exp([1]), np.add.outer([1], [2]), np.vectorize(abs)([1])
    assert {type(result) for result in results} == {numpy.ndarray}
    assert np.asarray(X) is X
    assert type(np.random.default_rng(0)) is numpy.random.Generator
    assert isinstance(np.add, numpy.ufunc) and np.add == numpy.add and np.add.nin == 2


@pytest.mark.parametrize("function", [np.sum, np.add, np.sort, np.linalg.solve, np.random.default_rng, np.piecewise])
def test_functions_can_be_pickled(function):
    assert pickle.loads(pickle.dumps(function)) is function


LISTS = """
    np.array([[1, x[0]], (x[1], 2.5)])
    np.array([x, PLAIN[0], [1, x[1], 3]], dtype=complex, ndmin=3)
    np.array([x[0].astype(np.float32), 1])
    np.array(object=[x[0]], copy=True, order="C")
    np.asarray(x, dtype=float)
    np.asanyarray([[x]])
    np.ascontiguousarray([x, x]).T
    np.require(x[::-1], float, "C")
    np.atleast_2d([x[0], 1])
    np.full((2, 2), x[0])
    np.full(shape=(2, 2), fill_value=[x[0], 1])
    np.full_like(PLAIN, x[0])
    np.r_[1, x, [x[0], 2], 0:3, x[0]:x[1]:3j]
    np.r_[1.0, x.astype(np.float32)]
    np.r_["0,2", x, [1, 2, 3]]
    np.r_["1,2,0", x, PLAIN.T]
    np.r_[x[0]]
    np.c_[x, np.ones(3), PLAIN.T]
    np.c_[x[0], 1]
    np.sum([x, x], axis=0)
    np.mean(a=[x[0], x[1]])
    np.exp([x[0], 1])
    np.maximum([x[0], x[1]], [[0], [x[2]]])
    np.multiply.outer([x[0], 1], [2, x[1]])
    np.add.reduce([x, x])
    np.dot(PLAIN, [x[0], 1, x[1]])
    np.eye(2) @ [x[0], 1] + [1, x[1]]
    np.concatenate(([0], [x[0], 1], PLAIN[0]))
    np.vstack([[x[0], 1], [2, x[1]]])
    np.hstack([x[0], [1, x[1]]])
    np.stack([[x[0], 1], [2, x[1]]], axis=1)
    np.block([[x[0], 1], [np.ones(2)]])
    np.diag([x[0], 1])
    np.where([True, False], [x[0], 1], 0)
    np.select([[True, False]], [[x[0], x[1]]], x[2])
    np.choose([0, 1], [[x[0], 1], [2, x[1]]])
    np.interp([0.5, 3], [0, 1], [x[0], 1], right=x[1])
    np.pad(PLAIN, 1, constant_values=x[0])
    np.pad([x[0], x[1]], (1, 2), constant_values=(x[2], 0))
    np.linspace([x[0], 0], 1, 3)
    np.einsum("i,i", [x[0], 1], [x[1], 2])
    np.linalg.solve([[x[0], 1], [0, x[1]]], [1, x[2]])
    np.linalg.multi_dot([[[x[0], 1]], np.eye(2), [1, x[1]]])
    np.fft.rfft([x[0], 1, x[2]])
    np.polyval([x[0], 1], [1, 2])
    np.fromfunction(lambda i, j: i * x[0] + j, (2, 2))
    np.fromiter((v * v for v in x), float)
    np.vectorize(lambda a, b, n: (a * b**n, a), excluded={"n"})(x, PLAIN, n=2)[0]
    np.vectorize(lambda a: a * x[0], otypes=[complex])([1, 2])
    np.vectorize(signature="(n),()->(n)")(lambda v, s: v[::-1] * s)(PLAIN, x[:2])
    np.apply_along_axis(lambda row: [row @ x, 1], 1, PLAIN)
    np.piecewise(PLAIN, [PLAIN > 2], [lambda v: v * x[0], x[1]])
    np.histogramdd([x, [x[1], 0, 1]], 2, weights=x)[0]
    x[0] * np.isscalar(x[0]) + np.isscalar(x) + np.iterable(x[0]) + np.size([x, x])
""".strip().split("\n    ")


@each_transform
@pytest.mark.parametrize("source", LISTS)
def test_traced_values_may_be_anywhere_among_the_arguments(source, transform):
    assert_like_numpy(source, transform)


@pytest.mark.parametrize("source", [source for source in LISTS if "float32" not in source])
def test_values_in_lists_keep_their_derivatives(source):
    ow.check_gradients(as_function(source, np), X)


NEW_ARRAYS = (
    """
    np.zeros(3); np.ones((2, 3)); np.empty(3); np.eye(3); np.identity(3); np.full(3, 2.0); np.tri(3); np.arange(3.0)
    np.array([1.0, 2.0]); np.array(PLAIN); np.asarray([1.0, 2.0]); np.copy(PLAIN); np.linspace(0, 1, 3); np.hanning(3)
    np.zeros_like(PLAIN); np.ones_like([1.0, 2.0]); np.diag([1.0, 2.0]); np.r_[1.0, 2.0]; np.mgrid[0:1:3j]
    np.meshgrid([1.0, 2.0], [3.0])[0]; np.tile(PLAIN, 2); np.exp(PLAIN); np.linalg.inv([[2.0]]); np.fft.fftfreq(4)
    2 * np.eye(3); np.eye(3).T @ PLAIN.T; np.arange(3) * 2 / 4; (np.arange(3) > 0).astype(float); PLAIN + np.zeros(3)
    np.zeros((2, 3), order="F"); np.zeros(6).reshape(2, 3); np.zeros(3, complex); np.zeros(3, np.float32); np.zeros(())
    np.random.default_rng(0).normal(size=3); np.random.uniform(1, 1, 3); copy.deepcopy(np.ones(3)); np.ones(3)[[0, 1]]
""".strip()
    .replace("\n    ", "; ")
    .split("; ")
)


@each_transform
@pytest.mark.parametrize("source", NEW_ARRAYS)
def test_a_new_array_can_be_filled(source, transform):
    cleared = "a[...] = 1; " if source == "np.empty(3)" else ""
    assert_like_numpy(f"a = {source}; b = a; {cleared}a.flat[0] = x[0]; a += x[1]; b", transform)


USES = """
    PLAIN[np.arange(2), np.array([0, 2])] * x[0]
    PLAIN[np.eye(2, 3) > 0] * x[np.arange(3) > 0]
    x[np.arange(3)[::-1]] + [10, 20, 30][np.arange(3)[1]] + [1, 2][np.array(1)]
    np.ones(np.array([2, 3])) * x.reshape(np.array([1, 3])) + np.zeros(np.array([2, 3]).max())
    np.tile(x, np.array([2, 1])) + np.roll(x, np.array(1)) + np.repeat(x, np.array([2, 0, 1])) + x[: np.array(1)]
    np.split(x, np.cumsum([1, 1]))[1] + np.transpose(x[None], np.array([1, 0])) + np.pad(x, np.array([0, 1]))
    sum(x[i] for i in np.arange(3)) + sum(x[i] for i in range(np.ones(2, int).sum()))
    x * (2 if np.ones(2).all() and np.zeros(1) == 0 and 1 in np.arange(2) else 3) * float(np.array(2.0))
    x * scipy.linalg.expm(np.eye(3))[0] * scipy.stats.norm.pdf(np.zeros(3), np.ones(3))
    x * scipy.interpolate.CubicSpline(np.arange(3), np.ones(3))(np.linspace(0, 1, 3))
    x * (scipy.sparse.csr_array(np.eye(3)) @ np.ones(3)) * (np.ones(3) @ scipy.sparse.eye_array(3))
    x * scipy.sparse.coo_array((np.ones(3), (np.arange(3), np.zeros(3, int)))).toarray().T
    np.random.seed(np.array([1, 2])); x * np.random.choice(np.arange(3), np.array([3]), p=np.ones(3) / 3)
    np.random.seed(0); a = np.eye(3); np.random.shuffle(a); x @ a
    x * np.random.RandomState(0).multivariate_normal(np.zeros(3), np.eye(3))
    x * pd.DataFrame(np.eye(3)).sum().to_numpy() * pd.Series(np.arange(3)).to_numpy()
    x * np.asarray(np.ones(3) + pd.Series([1, 2, 3]))
    x * np.ma.masked_less(np.arange(3), 1).filled(5) * np.poly1d(np.ones(2))(np.arange(3))
    x * len(np.arange(12).astype(str)[-1]) * np.ones(3).view(np.int64).astype(float, order="C") * np.eye(2).item(3)
    x * len(f"{np.ones(2)} {np.array(0.5):.3f}") * len(np.zeros(2).tobytes()) * len(set(np.arange(2).tolist()))
    a = PLAIN.copy(); a += np.ones(3); a[0] = np.arange(3); np.multiply(a, np.ones(3), out=a); a * x
    a = np.zeros(3); np.add(PLAIN[0], 1, out=a); np.cumsum(a, out=a); a[np.argsort(a)[:1]] = 7; a * x
    x * np.array(["a", "bc"])[np.array(1)].count("c") * (np.arange(3) * 1j).imag
    x * sum(value * index[0] for index, value in np.ndenumerate(np.arange(3))) * sum(np.nditer(np.ones(2)))
    x * np.unique(np.array([3, 1, 3, 2])) * np.bincount(np.arange(3)) * np.gcd(np.arange(3), 4)
    x * np.shares_memory(a := np.ones(3), a[1:]) * np.lib.stride_tricks.as_strided(a, (3,), a.strides)
""".strip().split("\n    ")


@each_transform
@pytest.mark.parametrize("source", USES)
def test_a_new_array_serves_as_a_plain_one(source, transform):
    assert_like_numpy(source, transform)


METHODS = """
    x.compress([True, False, True]) + x.searchsorted(x[0], sorter=[1, 0, 2]) + x[x.argpartition(1)[1]]
    np.array([0, 1, 0]).choose([x, 2 * x])
    a = x.copy(); a.partition(1); a
    a = np.outer(x, x); b = a[0]; a.shape = (9,); a[1] = 5; b + a[:3]
    a = x.copy(); a.resize((2, 2)); a
    a = np.outer(x, x)[::2].T; x * a.strides[1] * a.nbytes * a.base.size + a.flags.c_contiguous + x.flags["C"]
    x.to_device(x.device).view(np.ndarray).astype(np.float32, "C", "same_kind").reshape(3, 1, copy=True)
""".strip().split("\n    ")


@each_transform
@pytest.mark.parametrize("source", METHODS)
def test_methods_mean_what_they_do_in_numpy(source, transform):
    assert_like_numpy(source, transform)


def test_a_traced_array_has_every_public_attribute():
    def check(x):
        assert {name for name in dir(numpy.ndarray) if name[0] != "_" and not hasattr(x, name)} == {"ctypes", "data"}
        return x

    ow.vjp(check, PLAIN[:, :2].copy())


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("np.array([x, x[0]])", ValueError, "shape"),
        ("a = np.asarray(PLAIN); a[0] = x; a", ow.TracerError, "opwright.numpy"),
        ("a = np.ravel(PLAIN); a += x[0]; a", ow.TracerError, "opwright.numpy"),
        ("a = np.asarray(pd.Series([1.0]), copy=False); a += x[0]; a", ow.TracerError, "opwright.numpy"),
        ("a = np.zeros(3); a.flags.writeable = False; a[0] = x[0]; a", ValueError, "read-only"),
        ("a = np.zeros(3, int); a += x; a", TypeError, "cast"),
        ("x.view(np.int64)", ow.TracerError, "plain array"),
        ("np.random.normal(x)", ow.TracerError, "plain array"),
        ("np.arange(x[2])", ow.TracerError, "depends on values"),
        ("np.piecewise(x, [x > 0], [lambda v: v - v.mean()])", ValueError, "each element by itself"),
    ],
)
def test_what_cannot_be_traced_is_refused(source, error, message):
    with pytest.raises(error, match=message):
        ow.jit(as_function(source, np))(X)


SCRIPT = """
from typing import assert_type

import numpy
import opwright.numpy as np
import opwright.numpy.linalg as la
from opwright.numpy.fft import rfft
from opwright.numpy.lib.stride_tricks import sliding_window_view
from opwright.numpy.typing import NDArray


def energy(x: NDArray[np.float64]) -> float:
    windows = sliding_window_view(np.r_[0.0, x], 2)
    return float(la.norm(rfft(windows)) + np.linalg.det(np.eye(2)) + np.fft.fftfreq(2)[0] + np.pi)


assert_type(np.random.default_rng(0), numpy.random.Generator)
assert_type(np.polynomial.Polynomial([1]), numpy.polynomial.Polynomial)
assert_type(np.ndim(np.zeros(3)), int)
np.zeroes(3)  # wrong
np.linalg.matrix_power(np.eye(2), "2")  # wrong
"""


@pytest.mark.parametrize("checker", [["mypy", "--strict"], ["pyright", "--pythonpath", sys.executable]], ids=min)
def test_type_checkers_see_the_names(checker, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "-m", *checker, "script.py"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    reported = {int(line.split("script.py:")[1].split(":")[0]) for line in report.splitlines() if " error: " in line}
    assert reported == {number for number, line in enumerate(SCRIPT.split("\n"), 1) if "# wrong" in line}, report


def fill_by_elements(rate, count):
    table = np.zeros((count, 2))
    for i in np.arange(1, count):
        table[i, 0] = table[i - 1][0] * rate + 1
    return table.sum()


def test_filling_by_elements_takes_linear_memory():
    def peak(count):
        with traced_memory() as memory:
            ow.grad(fill_by_elements)(0.5, count)
        return memory.peak

    peak(200)
    assert peak(4800) < 4 * peak(1600)


def test_filling_by_elements_compiles_to_linear_work():
    def count_elements(count):
        graph = ow.jit(ow.grad(lambda rate: fill_by_elements(rate, count))).graph(numpy.float64(0.5))
        return sum(tensor.size for node in graph.nodes for tensor in node.results)

    assert count_elements(600) < 4 * count_elements(200)


def test_ndenumerate_gives_traced_elements():
    gradient = ow.grad(lambda a: sum((2 * i + j) * value for (i, j), value in np.ndenumerate(a)))(np.ones((2, 2)))
    np.testing.assert_array_equal(gradient, [[0, 1], [2, 3]])
