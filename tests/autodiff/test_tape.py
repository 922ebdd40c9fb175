import concurrent.futures
import gc
import pickle
import weakref

import numpy as np
import pytest

import opwright as ow
import opwright_ops as ops


def test_variables_are_watched_and_unconnected_sources_get_none():
    w, unused, fixed = ow.Variable([1.0, 2.0]), ow.Variable(1.0), ow.Variable(3.0, trainable=False)
    with ow.GradientTape(persistent=True) as tape:
        y = w * w * fixed
    found = tape.gradient(y, {"w": w, "rest": [unused, fixed, np.ones(2)]})
    assert found["w"].tolist() == [6, 12]
    assert found["rest"] == [None, None, None]
    assert tape.gradient(y, unused, unconnected_gradients="zero") == 0
    assert tape.gradient([y, y], w, [[1, 0], None]).tolist() == [12, 12]
    assert [id(variable) for variable in tape.watched_variables()] == [id(w)]


def test_only_what_is_asked_for_is_watched():
    a, b = ow.Variable(2.0), ow.Variable(3.0, trainable=False)
    with ow.GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(b)
        y = a * b
    assert tape.gradient(y, [a, b]) == [None, 2]


def test_later_writes_do_not_change_a_gradient():
    w, x, c = ow.Variable([2.0]), np.array([3.0]), np.array([5.0])
    with ow.GradientTape() as tape:
        watched = tape.watch(x)
        y = ops.exp(w * watched * c - 30)
        w.assign_add([10])
    x[:] = c[:] = 0
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(y)[:] = 0
    assert [g.tolist() for g in tape.gradient(y, [w, watched])] == [[15], [10]]


def test_intermediate_values_and_variables_serve_as_sources_and_targets():
    w = ow.Variable(3.0)
    with ow.GradientTape(persistent=True) as tape:
        h = w * w
        y = h * h
    assert tape.gradient(y, [h, w]) == [18, 108]
    assert tape.gradient(w, w) == 1


@pytest.mark.parametrize("outer_first", [True, False])
def test_nested_tapes(outer_first):
    w, outer, inner = ow.Variable(2.0), *reversed([ow.GradientTape(), ow.GradientTape()])
    with outer:
        with inner:
            x = inner.watch(outer.watch(3.0)) if outer_first else outer.watch(inner.watch(3.0))
            y = w * w * x * x * x
        slope = inner.gradient(y, x)
    assert float(slope) == 108
    assert outer.gradient(slope, [x, w]) == [72, 108]


def test_a_persistent_tape_records_its_own_backward_pass():
    w = ow.Variable([2.0])
    with ow.GradientTape(persistent=True) as tape:
        picked = ops.resource_gather(w, [0], w.dtype)
        slope = tape.gradient(ops.add_n([picked * w * w, ops.exp(w - 2)]), w)
    assert np.asarray(slope).tolist() == [13]
    assert tape.gradient(slope, w).tolist() == [13]


def test_a_tape_refuses_to_differentiate_its_own_gradient_of_a_branch():
    w = ow.Variable(3.0)

    def derivative(order):
        with ow.GradientTape(persistent=True) as tape:
            y = ow.cond(w > 0, lambda: w * w, lambda: -w)
            for _ in range(order):
                y = tape.gradient(y, w)
        return y

    assert ow.jit(lambda: derivative(1))() == 6
    with pytest.raises(ow.MissingGradientError, match="nest two tapes"):
        ow.jit(lambda: derivative(2))()


def test_a_compiled_step_reads_and_assigns_on_every_call():
    w = ow.Variable([1.0, 2.0])

    @ow.jit
    def step(rate):
        with ow.GradientTape() as tape:
            loss = np.sum(w * w)
        w.assign_sub(rate * tape.gradient(loss, w))
        return loss

    assert [step(np.float64(0.25)) for _ in range(3)] == [5, 1.25, 0.3125]
    for frozen in (w.numpy, lambda: np.asarray(w)):
        with pytest.raises(ow.TracerError):
            ow.jit(frozen)()


def test_tapes_and_transforms_nest_either_way():
    w = ow.Variable(3.0)
    with ow.GradientTape() as tape:
        slopes = ow.vmap(ow.grad(lambda x: w * w * x * x))(np.array([1.0, 2.0]))
    assert tape.gradient(slopes, w) == 36

    def slope(x):
        with ow.GradientTape() as tape:
            y = w * w * x * x
        return tape.gradient(y, w)

    assert ow.grad(slope)(2.0) == ow.jvp(slope, (2.0,), (1.0,))[1] == 24
    assert ow.vmap(slope)(np.array([1.0, 2.0])).tolist() == [6, 24]


def test_jacobian():
    w, unused = ow.Variable([1.0, 2.0]), ow.Variable(1.0)
    with ow.GradientTape() as tape:
        y = w * w
    found = tape.jacobian(y, [w, unused])
    assert (found[0].tolist(), found[1]) == ([[2, 0], [0, 4]], None)


def test_stop_recording_and_reopening():
    w, tape = ow.Variable(3.0), ow.GradientTape()
    with tape:
        square = w * w
        with tape.stop_recording():
            constant = square * w
    with tape:
        y = square * constant
    assert tape.gradient(y, w) == 6 * 27


def test_values_are_plain_only_once_the_tape_has_closed():
    w = ow.Variable(1.5)
    with ow.GradientTape():
        y = w * 2
        for convert in (float, np.asarray):
            for value in (y, w):
                with pytest.raises(ow.TracerError):
                    convert(value)
        assert w.numpy() == 1.5
    assert (float(y), f"{y:.1f}", y.numpy(), np.asarray(w)) == (3, "3.0", 3, 1.5)
    assert (str(y), pickle.loads(pickle.dumps(y)), np.median([y, y])) == ("3.0", 3, 3)
    assert isinstance(y * 2, (np.ndarray, np.generic))


def test_a_list_of_variables_keeps_its_gradient():
    a, b = ow.Variable(2.0), ow.Variable(3.0)
    with ow.GradientTape() as tape:
        y = ops.mul([a, b], [5, 7])
    assert tape.gradient(y, [a, b]) == [5, 7]


def test_misuse_is_explained():
    x = np.ones(2)
    with pytest.raises(ow.OpError, match="not been opened"):
        ow.GradientTape().watch(x)
    with ow.GradientTape() as tape:
        y = tape.watch(x) * 2
        with pytest.raises(ow.OpError, match="already recording"), tape:
            pass
    with pytest.raises(ow.OpError, match=r"x = tape.watch\(x\)"):
        tape.gradient(y, x)
    tape.gradient(y, y)
    with pytest.raises(ow.OpError, match="persistent=True"):
        tape.gradient(y, y)


def test_a_kept_loss_does_not_keep_the_record():
    w = ow.Variable(np.ones(4))
    gc.disable()
    try:
        with ow.GradientTape(persistent=True) as tape:
            hidden = ops.exp(w)
            loss = ops.sum(hidden, 0)
        alive = weakref.ref(hidden.read().value)
        del tape, hidden
        assert alive() is None
    finally:
        gc.enable()
    assert float(loss) == pytest.approx(4 * np.e)


def test_threads_record_apart():
    w = ow.Variable(2.0)

    def slope(scale):
        with ow.GradientTape() as tape:
            y = sum(w * scale for _ in range(100))
        return tape.gradient(y, w)

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert list(pool.map(slope, range(8))) == [100 * scale for scale in range(8)]


@pytest.mark.parametrize("compiled", [lambda f: f, ow.jit])
def test_vmap_gathers_updates_but_refuses_to_read_them_back(compiled):
    total, other, rows = ow.Variable(0.0), ow.Variable(2.0), np.array([1.0, 2.0, 3.0])

    def add(x):
        total.assign_add(x)
        return x * other

    assert compiled(ow.vmap(add))(rows).tolist() == [2, 4, 6]
    assert total.numpy() == 6
    with pytest.raises(ow.TracerError, match="what the last one wrote"):
        compiled(ow.vmap(lambda x: add(x) + total))(rows)
    assert total.assign(1.0).numpy() == 1


def test_vmap_notices_a_write_that_was_made_under_a_tape():
    v = ow.Variable(0.0)

    def store_and_load(x):
        with ow.GradientTape():
            v.assign(x)
        return x * v

    with pytest.raises(ow.TracerError, match="what the last one wrote"):
        ow.vmap(store_and_load)(np.arange(3.0))
    with ow.GradientTape(), pytest.raises(ow.TracerError, match="what the last one wrote"):
        ow.vmap(store_and_load)(np.arange(3.0) * v)


def test_writing_a_watched_value_into_a_plain_array_names_the_cause():
    plain = np.zeros(2)
    with pytest.raises(ow.TracerError, match=r"import opwright\.numpy"), ow.GradientTape() as tape:
        plain[0] = tape.watch(np.ones(2))[0]
