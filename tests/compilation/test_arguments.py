"""What `jit` makes of objects, containers and numbers that it is given."""

import collections
import enum
import functools
import threading

import numpy as np
import pytest

import opwright as ow
from opwright.core import trees

X = np.ones(2)


class Mode(enum.Enum):
    PLAIN = 1
    DOUBLE = 2


class Model:
    def __init__(self, w):
        self.w, self.mode, self.activation, self.lock, self.name = w, Mode.PLAIN, np.positive, threading.Lock(), "m"
        self.inner = collections.deque([self, 1.0])

    def __call__(self, x):
        return self.activation(self.w * x) * self.mode.value * self.inner[1]

    @ow.jit
    def forward(self, x):
        return self(x)


CHANGES = {
    "rebound": lambda model: setattr(model, "w", model.w * 5),
    "in place": lambda model: model.w.__setitem__(1, 7),
    "enum": lambda model: setattr(model, "mode", Mode.DOUBLE),
    "function": lambda model: setattr(model, "activation", lambda x: -x),
    "nested": lambda model: model.inner.__setitem__(1, 3.0),
}
ROUTES = {
    "method": lambda model: model.forward,
    "argument": lambda model: functools.partial(ow.jit(lambda tree, x: tree["m"](x)), {"m": model}),
    "bound argument": lambda model: functools.partial(ow.jit(lambda g, x: g(x)), model.__call__),
    "bound method": lambda model: ow.jit(model.__call__),
    "callable": ow.jit,
    "transformed": lambda model: ow.jit(ow.checkpoint(functools.partial(model.forward))),
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_an_object_is_seen(change, route):
    model = Model(np.ones(2))
    compiled = ROUTES[route](model)
    assert [compiled(X).tolist() for _ in range(3)] == [[1, 1]] * 3
    CHANGES[change](model)
    assert compiled(X).tolist() == model(X).tolist() != [1, 1]


@pytest.mark.parametrize("nest", [lambda key: key, lambda key: ("layer", key)])
def test_a_change_to_a_dict_key_is_seen(nest):
    class Settings:
        scale = 2.0

    settings, traces = Settings(), []

    @ow.jit
    def scaled(tables):
        [(key, x)] = tables[0].items()
        traces.append(key)
        return (key[1] if type(key) is tuple else key).scale * x

    assert [scaled([{nest(settings): np.ones(())}]) for _ in range(2)] == [2, 2]
    assert len(traces) == 1
    settings.scale = 3.0
    assert scaled([{nest(settings): np.ones(())}]) == 3


def test_state_that_pickle_leaves_out_is_seen_too():
    class Layer:
        scale = 1.0

        def __getstate__(self):
            return {}

    layer, compiled = Layer(), ow.jit(lambda layer: layer.scale * X)
    assert compiled(layer)[0] == 1
    Layer.scale = 2.0
    assert compiled(layer)[0] == 2
    layer.scale = 3.0
    assert compiled(layer)[0] == 3


def test_a_write_to_an_array_that_was_made_under_a_transform_is_seen():
    def total(x):
        model = Model(np.ones_like(x))
        before = model.forward(x)
        model.w *= 3
        return np.sum(before + model.forward(x))

    assert ow.grad(total)(X).tolist() == [4, 4]


def test_an_object_is_traced_once_while_only_its_variables_change():
    traces, model = [], Model(ow.Variable(X))
    model.activation = lambda x: traces.append(1) or x
    assert model.forward(X).tolist() == [1, 1]
    model.w.assign(3 * X)
    assert model.forward(X).tolist() == [3, 3]
    assert traces == [1]


def test_an_object_that_cannot_be_inspected_has_to_be_declared_static():
    model = Model(X)
    model.batches = (x for x in X)
    with pytest.raises(ow.OpTypeError, match="static_argnums"):
        model.forward(X)
    assert ow.jit(Model.__call__, static_argnums=0)(model, X).tolist() == [1, 1]


def test_a_numpy_generator_draws_on_every_call():
    compiled, ours, theirs = ow.jit(lambda rng, x: x * rng.random()), *map(np.random.default_rng, (0, 0))
    assert [compiled(ours, 1.0) for _ in range(3)] == theirs.random(3).tolist()


def with_scale(base):
    class Scaled(base):
        scale = 1.0

    tree = Scaled({"w": X} if issubclass(base, dict) else [X])
    tree.scale = 10.0
    return tree, "w" if issubclass(base, dict) else 0


BASES = [dict, collections.OrderedDict, list, tuple]


@pytest.mark.parametrize("base", BASES)
def test_a_container_keeps_its_attributes(base):
    tree, key = with_scale(base)
    compiled = ow.jit(lambda tree: tree[key] * tree.scale)
    assert compiled(tree).tolist() == [10, 10]
    tree.scale = 3.0
    assert compiled(tree).tolist() == [3, 3]
    gradient = ow.grad(lambda tree: np.sum(tree[key] * tree.scale))(tree)
    assert (type(gradient), len(gradient), gradient[key].tolist(), gradient.scale) == (type(tree), 1, [3, 3], 2)


@pytest.mark.parametrize("base", BASES)
def test_a_checkpoint_holds_a_variable_that_is_an_attribute(base, tmp_path):
    tree, _ = with_scale(base)
    tree.scale = ow.Variable(4.0)
    ow.save_checkpoint(tmp_path / "model", tree)
    tree.scale.assign(0.0)
    ow.restore_checkpoint(tmp_path / "model", tree)
    assert tree.scale.numpy() == 4


@pytest.mark.parametrize("kind", [collections.deque, collections.UserList, collections.UserDict, collections.ChainMap])
def test_a_checkpoint_refuses_a_container_that_it_could_not_restore(kind, tmp_path):
    variable = ow.Variable(X)
    with pytest.raises(ow.OpTypeError, match=f"'layers'.*{kind.__name__}"):
        ow.save_checkpoint(
            tmp_path / "model", {"layers": kind({"w": variable} if hasattr(kind, "keys") else [variable])}
        )


def test_a_comparison_of_python_numbers_is_a_python_bool():
    assert ow.jit(lambda n: (n > 0) + (n > 1))(3) == 2
    with pytest.raises(ow.TracerError, match="logical_not"):
        ow.jit(lambda n: ~(n > 0))(3)


def test_a_container_keeps_its_slots_and_its_default():
    class Slotted(collections.defaultdict):
        __slots__ = ("scale",)

        def __init__(self, default, scale):
            super().__init__(lambda: default, w=X)
            self.scale = scale

    compiled = ow.jit(lambda tree: tree["w"] * tree["missing"] * tree.scale)
    assert [compiled(Slotted(default, 2))[0] for default in (3, 5)] == [6, 10]


@pytest.mark.parametrize("is_own_namespace", [False, True])
def test_an_item_that_is_also_an_attribute_is_one_leaf(is_own_namespace):
    class Both(dict):
        pass

    tree = Both(w=X)
    tree.__dict__ = tree if is_own_namespace else dict(tree)
    gradient = ow.grad(lambda tree: np.sum(tree.w + 2 * tree["w"]))(tree)
    assert gradient.w.tolist() == gradient["w"].tolist() == [3, 3]


@pytest.mark.parametrize("wrap", [lambda key: key, lambda key: (key,), lambda key: frozenset([key])])
def test_equal_keys_of_different_types_are_traced_apart(wrap):
    def first_key(tree):
        [(key, x)] = tree.items()
        return x * np.copysign(1, number := next(iter(key)) if np.iterable(key) else key).astype(x.dtype), x * number

    compiled, x = ow.jit(first_key), np.int8([100])
    for key in (2, 2, 2, 2.0, np.float32(2), 0.0, -0.0):
        for found, expected in zip(compiled({wrap(key): x}), first_key({wrap(key): x}), strict=True):
            np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("transform", [ow.jit, ow.grad, ow.vmap])
def test_containers_may_be_nested_only_so_deep(transform):
    def nested(depth):
        return [nested(depth - 1)] if depth else X

    deep, cyclic = X, {}
    for _ in range(1000):
        deep = [deep]
    cyclic.update(left=cyclic, right=cyclic)
    function = transform(lambda tree: np.sum(trees.flatten(tree)[0][0]))
    function(nested(90))
    for tree in (deep, cyclic):
        with pytest.raises(ow.OpValueError, match="more than 100 deep"):
            function(tree)


@pytest.mark.parametrize(
    ("function", "number"),
    [
        (lambda n: n + 1, 2**63 - 1),
        (lambda n: 1 + n, 2**63 - 1),
        (lambda n: n + True, 2**63 - 1),
        (lambda n: n - 1, -(2**63)),
        (lambda n: 0 - n, -(2**63)),
        (lambda n: -n, -(2**63)),
        (abs, -(2**63)),
        (lambda n: n // -1, -(2**63)),
        (lambda n: 1 << n, 63),
        (lambda n: n << 40, 2**40),
        (lambda n: (n | 1) * 4, 2**62),
        (lambda n: (n >> 1) * 8, 2**62),
        (lambda n: n + 1, 2**64 - 1),
        (lambda n: np.int8(1) + n, 2**63),
        (lambda n: ~n * 4, 2**62),
        (lambda n: divmod(n, 2)[0] * 8, 2**62),
        (round, 1e30),
        (lambda n: ow.while_loop(lambda s: s[1] < 3, lambda s: (s[0] + 1, s[1] + 1), (n, 0))[0], 2**63 - 2),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy warns of some overflows before they are refused.
def test_integer_arithmetic_is_exact_or_refused(function, number):
    compiled = ow.jit(function)
    assert compiled(type(number)(5)) == function(type(number)(5))
    with pytest.raises(ow.OpError, match="does not fit"):
        compiled(number)
