"""How commit 70aee9c, which is version 0.1.0, wrote the other files here. Never write them again with a later one."""

import subprocess
import sys

import numpy as np

import opwright as ow
import opwright_ops as ops

assert ow.__version__ == "0.1.0"
subprocess.run([sys.executable, "-m", "opwright_gen", "generate", "--category=signals"], check=True)
import stored_ops

weights = ow.Variable(np.float32([[1, 2], [3, 4]]), name="weights")
ow.save_checkpoint("checkpoint", {"layers": [{"w": weights}], "step": 7, "words": np.array([b"a", b"bc"], object)})


def predict(x):
    scores = stored_ops.blend([ops.relu(x @ weights)], gain=0.5)
    scores = ow.cond(scores.sum() > 2, lambda: scores, lambda: -scores)
    return {"scores": ow.while_loop(lambda s: s[0] < 3, lambda s: (s[0] + 1, 2 * s[1]), (0, scores))[1]}


ow.save(predict, "predict.pb", ow.Scope().placeholder("float32", [None, 2]))
count = ow.Variable(10, name="count")
ow.save(lambda step: count.assign_add(step).read_value(), "counter.pbtxt", 1)
ow.save(lambda x: stored_ops.squash(x), "custom_op.pb", np.zeros(2), libraries=[stored_ops])
