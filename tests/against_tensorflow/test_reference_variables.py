"""What the ops of a TensorFlow 1 graph see of a variable that is updated while the graph runs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import opwright as ow

tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1


def after(step, function):
    with tf.control_dependencies([step]):
        return function()


def clipped_descent(w, x):
    step = v1.train.GradientDescentOptimizer(0.5).minimize(tf.reduce_sum(w * x))
    return after(step, lambda: v1.assign(w, tf.clip_by_value(w, -1, 3)))


def seen_through(view):
    def build(w, x):
        seen = view(w)
        return after(after(seen, lambda: v1.assign_add(w, x)), lambda: seen * x[0])

    return build


def fetched_copy(w, x):
    copy = tf.identity(w)
    return [copy, after(copy, lambda: v1.assign_add(w, x))]


def earlier_product(w, x):
    product = w * x
    return after(after(product, lambda: v1.assign(w, x)), lambda: product + w)


def two_updates(w, x):
    first = tf.identity(v1.assign_add(w, x))
    return after(after(first, lambda: v1.scatter_add(w, [0], [10.0])), lambda: first * x)


def in_a_branch(w, x):
    return v1.cond(x[0] > 0, lambda: after(v1.assign_add(w, x), lambda: w * x), lambda: w - x)


def before_a_loop(w, x):
    return after(v1.assign_add(w, x), lambda: v1.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, y + w), [0, w]))[1]


def in_a_loop(w, x):
    def body(count, total):
        total = after(after(total, lambda: v1.assign_add(w, x)), lambda: total + w)
        return count + 1, total

    return v1.while_loop(lambda count, _: count < 3, body, [0, x], parallel_iterations=1)[1]


def reassigned(make_value):
    def build(w, x):
        old = tf.identity(w)
        return after(after(old, lambda: v1.assign(w, make_value(x), validate_shape=False)), lambda: old * x[0])

    return build


@pytest.mark.parametrize(
    "build",
    [
        clipped_descent,
        seen_through(tf.identity),
        seen_through(tf.stop_gradient),
        seen_through(lambda w: tf.reshape(w, [2, 1])),
        seen_through(lambda w: tf.squeeze(tf.expand_dims(w, 0))),
        seen_through(lambda w: tf.raw_ops.Snapshot(input=w)),
        fetched_copy,
        earlier_product,
        two_updates,
        in_a_branch,
        before_a_loop,
        in_a_loop,
        reassigned(lambda x: x * 7),
        reassigned(lambda x: tf.concat([x, x], 0)),
    ],
)
def test_a_read_shows_the_updates_that_come_before_its_user(build, tmp_path):
    was_v2 = v1.control_flow_v2_enabled()
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            w = v1.Variable([1.0, 2.0], name="w", use_resource=False)
            fetches = [each.name for each in tf.nest.flatten(build(w, v1.placeholder("float32", [2], "x")))]
    finally:
        if was_v2:
            v1.enable_control_flow_v2()
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    model, feeds = ow.load(tmp_path / "graph.pb"), {"x:0": np.float32([1, -4])}
    model.run("^w/Assign")
    # TensorFlow's optimiser moves and removes copies, so the graph is run as it is written.
    config = v1.ConfigProto(graph_options={"rewrite_options": {"disable_meta_optimizer": True}})
    with v1.Session(graph=graph, config=config) as session:
        session.run(w.initializer)
        for _ in range(2):
            for names in (fetches, ["w:0"]):
                assert_allclose(model.run(names, feeds), session.run(names, feeds), strict=True)
