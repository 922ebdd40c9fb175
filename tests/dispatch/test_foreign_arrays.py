"""Other libraries' arrays are refused wherever they would lose a mask, labels, units or a derivative."""

import collections
import operator

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops

X = np.array([1.0, 2.0])


def feed(value):
    root = ow.Scope()
    x = root.placeholder("float64")
    return root.graph.run(ops.neg(x), {x: value})


def under(transform, function):
    return lambda value: transform(lambda x: np.sum(function(x, value)))(np.ones(2))


ENTRANCES = {
    "op": lambda value: ops.add(X, value),
    "in a list": lambda value: ops.sum([value, value], 1),
    "deep in a list": lambda value: ops.add(X, [[X], (value,)]),
    "in a deque": lambda value: ops.exp(collections.deque([value])),
    "list input": lambda value: ops.add_n([value, value]),
    "grad": lambda value: ow.grad(np.sum)(value),
    "tangent": lambda value: ow.jvp(np.sin, (X,), (value,)),
    "vmap": lambda value: ow.vmap(np.sin)(value),
    "jit": lambda value: ow.jit(np.sin)(value),
    "scan": lambda value: ow.scan(lambda carry, x: (carry, x), 0.0, value),
    "operator under grad": under(ow.grad, operator.mul),
    "operator under jit": under(ow.jit, operator.add),
    "stacked with a tracer": under(ow.grad, lambda x, value: ops.identity([x, value])),
    "function under grad": under(ow.grad, np.dot),
    "variable": ow.Variable,
    "variable with a dtype": lambda value: ow.Variable([value], dtype="float32"),
    "assignment": lambda value: ow.Variable(X).assign(value),
    "variable's operator": lambda value: ow.Variable(X) * value,
    "feed": feed,
}


# These hand a PyTorch tensor or a JAX array on to that framework's target.
FORWARDING = ("op", "list input")


def check_refused(value, cause, skipped=()):
    for name, enter in ENTRANCES.items():
        if name in skipped:
            continue
        with pytest.raises(ow.OpError, match=cause):
            enter(value)
            pytest.fail(f"accepted: {name}")


def check_accepted(value):
    for enter in ENTRANCES.values():
        enter(value)
    assert ops.add(X, value).tolist() == [2, 4]


class ArrayLike:
    dtype, shape = X.dtype, X.shape

    def __array__(self, dtype=None, copy=None):
        return X


class Labelled(ArrayLike):
    def __array_ufunc__(self, *args, **kwargs):
        return NotImplemented

    def __dask_graph__(self):
        raise AttributeError("Dask is not installed")


class Kilometres(np.ndarray):
    __array_ufunc__ = Labelled.__array_ufunc__


class Metres(np.ndarray):
    units = "m"


class Recorded(ArrayLike):
    requires_grad = True


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (np.ma.masked_array(X, [False, True]), "mask"),
        (Labelled(), "arithmetic of its own"),
        (X.view(Kilometres), "arithmetic of its own"),
        (X.view(Metres), "arithmetic of its own"),
        (Recorded(), "another framework"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_would_lose_its_meaning_is_refused(value, cause):
    check_refused(value, cause)


def test_what_only_holds_numbers_is_accepted(tmp_path):
    np.save(tmp_path / "x.npy", X)
    check_accepted(np.load(tmp_path / "x.npy", mmap_mode="r"))
    check_accepted(ArrayLike())


def test_a_masked_number_is_refused():
    for call in (lambda: ops.sum([1.0, np.ma.masked], 0), lambda: ops.leaky_relu(X, np.ma.masked)):
        with pytest.raises(ow.OpTypeError, match="mask"):
            call()


def test_a_list_may_be_nested_only_so_deep():
    deep, cyclic = ow.Variable(1.0), []
    for _ in range(1000):
        deep = [deep]
    cyclic += [cyclic, cyclic]
    for value in (deep, cyclic):
        with pytest.raises(ow.OpValueError, match="64 axes"):
            ops.exp(value)


def test_pandas():
    pd = pytest.importorskip("pandas")
    series = pd.Series(X, index=["b", "a"])
    check_refused(series, "to_numpy")
    with pytest.raises(ow.OpTypeError, match="DataFrame"):
        ops.exp(series.to_frame())


@pytest.mark.parametrize("transform", [ow.grad, ow.jit])
@pytest.mark.parametrize("k", [2.0, X])
@pytest.mark.parametrize("multiply", [operator.mul, np.multiply])
@pytest.mark.parametrize("order", [1, -1])
def test_a_traced_value_does_not_change_what_a_series_means(transform, k, multiply, order):
    series = pytest.importorskip("pandas").Series(X)
    with pytest.raises(ow.OpError):
        transform(lambda k: multiply(*(k, series)[::order]).std())(k)


def test_pint():
    units = pytest.importorskip("pint").UnitRegistry()
    check_refused(X * units.km, "arithmetic of its own")
    with pytest.raises(ow.OpTypeError, match="arithmetic of its own"):
        ops.add(1.0 * units.km, 1.0 * units.m)


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")  # PyTorch's forward mode calls it.
def test_torch():
    torch = pytest.importorskip("torch")
    x, parameter = torch.tensor(X), torch.tensor(X, requires_grad=True)
    check_refused(parameter, "another framework", FORWARDING)
    with torch.autograd.forward_ad.dual_level():
        check_refused(torch.autograd.forward_ad.make_dual(x, x), "another framework", FORWARDING)
    for transform in (torch.func.grad, torch.func.vmap, torch.func.jacfwd):
        with pytest.raises(ow.OpTypeError, match="another framework"):
            transform(ow.jit(ops.exp))(x)
    with torch.no_grad():
        assert ops.add(parameter, x).tolist() == [2, 4]


def test_jax():
    jax = pytest.importorskip("jax")
    x = jax.numpy.asarray(X)
    for transform in (jax.grad, jax.jit):
        transform(lambda x: (check_refused(x, "another framework", FORWARDING), x.sum())[1])(x)
    assert ops.add(x, x).tolist() == [2, 4]


def test_tensorflow():
    tf = pytest.importorskip("tensorflow")
    x, variable = tf.constant(X), tf.Variable(X)
    with tf.GradientTape() as tape:
        assert ops.add(x, x).tolist() == [2, 4]
        tape.watch(x)
        for value in (x, x * 2, variable):
            check_refused(value, "another framework")
    with tf.autodiff.ForwardAccumulator(x, x):
        check_refused(x * 2, "another framework")
    assert ops.add(x, variable).tolist() == [2, 4]
