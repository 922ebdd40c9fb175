"""Random functions of arrays, with control flow.

A function makes its choices while it runs, from a seed and the shapes that it sees, so every trace of it is the same.
Its numbers are small integers, whose sums are exact in any order. Two back ends therefore have to agree exactly.
"""

import math
import random

import numpy as np

import opwright as ow
import opwright_ops as ops

FLOATS = ("float32", "float64")
DTYPES = (*FLOATS, *FLOATS, "int32", "int64", "int8", "uint8", "int16")
# These lie on both sides of the limits for unrolling, of each vector width, and for sharing among threads.
SIZES = (1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 10, 15, 16, 17, 31, 33, 64, 70, 131, 530)
MOST_ELEMENTS = 80_000


def draw_shape(choices, rank=None, most=MOST_ELEMENTS):
    rank = choices.choice((0, 1, 1, 2, 2, 2, 3, 3, 4)) if rank is None else rank
    most = choices.choice((16, 300, 5000, most)) if most > 16 else most
    while math.prod(shape := tuple(choices.choice(SIZES) for _ in range(rank))) > most:
        pass
    return shape


def draw_array(choices, shape, dtype):
    return np.random.default_rng(choices.getrandbits(32)).integers(-3, 4, shape).astype(dtype)


def is_float(x):
    return x.dtype.kind == "f"


def limit(x):
    """Keep numbers so small that no sum rounds. NaN stays."""
    return np.clip(x, -4, 4) if is_float(x) else x


class Steps:
    """A pool of arrays, and the ways to make one more. Each `make_*` takes an array from the pool."""

    def __init__(self, seed, pool, depth=0):
        self.choices, self.pool, self.depth = random.Random(seed), list(pool), depth

    def run(self, count):
        makers = [getattr(self, name) for name in dir(self) if name.startswith("make_")]
        makers += [self.make_binary] * 3 + [self.branch, self.repeat, self.scan] * (2 if self.depth < 2 else 0)
        for _ in range(count):
            made = self.choices.choice(makers)(self.pick())
            self.pool += [x for x in (made if isinstance(made, list) else [made]) if x is not None]
        return self

    def pick(self):
        return self.choices.choice(self.pool[-3:] if self.choices.random() < 0.6 else self.pool)

    def pick_like(self, shape, dtype):
        """An array of this type, from the pool by whatever means it takes, or else a constant."""
        fitting = [x for x in self.pool if x.shape == tuple(shape)]
        x, size = self.choices.choice(fitting) if fitting and self.choices.random() < 0.7 else self.pick(), 1
        if self.choices.random() < 0.15 or not x.size or not (size := math.prod(shape)):
            return draw_array(self.choices, shape, dtype)
        if x.shape != tuple(shape):
            x = np.ravel(x)
            x = np.reshape((np.tile(x, -(-size // x.size)) if x.size < size else x)[:size], shape)
        return self.convert(x, dtype)

    def convert(self, x, dtype):
        if is_float(x) and np.dtype(dtype).kind != "f":  # What NaN becomes depends on the processor.
            x = ops.cast(np.where(np.isfinite(x), x, 0), "int32")
        return x if x.dtype == dtype else limit(ops.cast(x, dtype))

    def pick_indices(self, shape, size):
        return self.pick_like(shape, "int32") * 7 % size

    def pick_axis(self, x):
        return self.choices.randrange(x.ndim)

    def pick_slices(self, x):
        def draw(size):
            start, stop = sorted(self.choices.sample(range(size + 1), 2)) if size else (0, 0)
            step = self.choices.choice((1, 1, 1, 2, 3, 5))
            backwards = slice(stop - 1, start - 1 if start else None, -step)
            return self.choices.choice((slice(None), slice(start, stop, step), slice(start, stop), backwards))

        return tuple(map(draw, x.shape))

    def make_binary(self, x):
        shape = [1 if self.choices.random() < 0.2 else size for size in x.shape[self.choices.choice((0, 0, 1)) :]]
        function = self.choices.choice((np.add, np.add, np.subtract, np.multiply, np.maximum, np.minimum))
        return limit(function(x, self.pick_like(shape, x.dtype)))

    def make_unary(self, x):
        return limit(self.choices.choice((np.negative, np.abs, np.square, np.sign))(x))

    def make_quotient(self, x):
        if not is_float(x):
            y = self.pick_like(x.shape, x.dtype)
            return self.choices.choice((np.floor_divide, np.remainder))(x, np.where(y == 0, x.dtype.type(3), y))

    def make_choice(self, x):
        compare = self.choices.choice((np.less, np.equal, np.greater_equal))
        return np.where(compare(x, self.pick_like(x.shape[1:], x.dtype)), x, self.pick_like(x.shape, x.dtype))

    def make_cast(self, x):
        return self.convert(x, self.choices.choice(DTYPES))

    def make_transpose(self, x):
        return np.transpose(x, self.choices.sample(range(x.ndim), x.ndim))

    def make_reshape(self, x):
        if x.size:
            first = self.choices.choice([size for size in SIZES if x.size % size == 0])
            return np.reshape(x, self.choices.choice(((-1,), (first, -1), (-1, first), (*x.shape[:1], 1, -1))))

    def make_slice(self, x):
        return x[self.pick_slices(x)] if self.choices.random() < 0.95 or not x.ndim else x[:0]

    def make_broadcast(self, x):
        if x.ndim < 4 and x.size * (size := self.choices.choice(SIZES)) <= MOST_ELEMENTS:
            axis = self.choices.randint(0, x.ndim)
            return np.broadcast_to(np.expand_dims(x, axis), (*x.shape[:axis], size, *x.shape[axis:]))

    def make_reduction(self, x):
        axes = self.choices.sample(range(x.ndim), self.choices.randint(min(x.ndim, 1), x.ndim))
        reduce = self.choices.choice((ops.sum, ops.sum, ops.max, ops.min))
        return limit(reduce(x, np.array(axes, np.int32), keep_dims=self.choices.random() < 0.5))

    def make_search(self, x):
        if x.ndim and x.size:
            search = self.choices.choice((np.argmax, np.argmin, np.any, np.all))
            return ops.cast(search(x, axis=self.pick_axis(x)), "int32")

    def make_running_sum(self, x):
        if x.ndim:
            flags = {name: self.choices.random() < 0.3 for name in ("exclusive", "reverse")}
            return limit(ops.cumsum(x, self.pick_axis(x), **flags))

    def make_concatenation(self, x):
        if x.ndim and x.size <= MOST_ELEMENTS // 4:
            axis, parts = self.pick_axis(x), [x]
            for _ in range(self.choices.choice((1, 1, 2))):
                size = self.choices.choice((1, 2, x.shape[axis]))
                parts.append(self.pick_like((*x.shape[:axis], size, *x.shape[axis + 1 :]), x.dtype))
            return np.concatenate(self.choices.sample(parts, len(parts)), axis)

    def make_roll(self, x):
        return np.roll(x, self.choices.randint(-3, 3), self.pick_axis(x)) if x.ndim else None

    def make_padding(self, x):
        widths = [[self.choices.choice((0, 0, 1, 3)) for _ in range(2)] for _ in x.shape]
        if x.ndim and math.prod(size + sum(pair) for size, pair in zip(x.shape, widths, strict=True)) <= MOST_ELEMENTS:
            return ops.pad_v2(x, widths, self.pick_like((), x.dtype))

    def make_gather(self, x):
        if x.ndim and x.size:
            axis = self.pick_axis(x)
            shape = draw_shape(self.choices, self.choices.choice((0, 1, 1, 2)), max(8000 * x.shape[axis] // x.size, 1))
            if x.ndim + len(shape) <= 5:
                return ops.gather_v2(x, self.pick_indices(shape, x.shape[axis]), axis)

    def make_scatter(self, x):
        if x.ndim and x.size:
            count = self.choices.choice((1, 2, 5, 20))
            indices = self.pick_indices((count, 1), x.shape[0])
            scatter = self.choices.choice((ops.tensor_scatter_add, ops.tensor_scatter_update, ops.tensor_scatter_sub))
            if count * x.size // x.shape[0] <= MOST_ELEMENTS:
                return limit(scatter(x, indices, self.pick_like((count, *x.shape[1:]), x.dtype)))

    def make_write(self, x):
        if x.ndim and x.size and not isinstance(x, np.ndarray):
            self.pool.append(x)
            x = np.copy(x)
            index = self.pick_slices(x) if self.choices.random() < 0.5 else self.pick_indices((), x.shape[0])
            x[index] = self.pick_like(x[index].shape, x.dtype)
            return x

    def make_product(self, x):
        columns = self.choices.choice(SIZES)
        if x.ndim >= 2 and x.size and x.dtype.itemsize >= 4 and x.size * columns <= MOST_ELEMENTS * min(x.shape[-2:]):
            batch = x.shape[:-2] * self.choices.randint(0, 1)
            if self.choices.random() < 0.3:
                return limit(x @ np.swapaxes(self.pick_like((*batch, columns, x.shape[-1]), x.dtype), -1, -2))
            return limit(x @ self.pick_like((*batch, x.shape[-1], columns), x.dtype))

    def make_windows(self, x):
        if not is_float(x):
            return None
        shape = [self.choices.choice(sizes) for sizes in ((1, 2), (5, 6, 9), (5, 8, 19), (1, 3, 8, 17, 40))]
        image = x if x.ndim == 4 and x.size and min(x.shape[1:3]) >= 5 else self.pick_like(shape, x.dtype)
        taps, stride = [self.choices.randint(1, 3) for _ in range(2)], self.choices.choice((1, 1, 2))
        geometry = {"strides": [1, stride, stride, 1], "padding": self.choices.choice(("SAME", "VALID"))}
        if (kind := self.choices.randrange(4)) == 0:  # A window that holds a NaN has no agreed maximum.
            return ops.max_pool(np.where(np.isnan(image), 0, image), [1, *taps, 1], **geometry)
        geometry["dilations"] = [1, *[self.choices.randint(1, 2) if stride == 1 else 1] * 2, 1]
        outputs = 1 if kind == 1 else self.choices.choice((1, 3, 16, 21))
        filters = self.pick_like((*taps, image.shape[-1], outputs), x.dtype)
        filters = np.where(np.isfinite(filters), filters, 1)  # Padding may be skipped or multiplied.
        return limit((ops.depthwise_conv2d_native if kind == 1 else ops.conv2d)(image, filters, **geometry))

    def _draw_body(self, like):
        """A function from any arrays to arrays of the types of `like`. It also reads the present pool."""
        seed, pool, count = self.choices.getrandbits(32), self.pool[-4:], self.choices.randint(0, 4)

        def body(*arrays):
            steps = Steps(seed, [*pool, *arrays], self.depth + 1).run(count)
            return [steps.pick_like(x.shape, x.dtype) for x in like]

        return body

    def _pick_state(self, x):
        return [x, *(self.pick() for _ in range(self.choices.randint(0, 2)))]

    def branch(self, x):
        state = self._pick_state(x)
        return list(ow.cond(self.pick_like((), x.dtype) > 0, self._draw_body(state), self._draw_body(state), *state))

    def repeat(self, x):
        state, passes = self._pick_state(x), self.pick_indices((), 4)
        body = self._draw_body(state)
        return ow.while_loop(lambda s: s[0] < passes, lambda s: [s[0] + 1, *body(*s)], [np.int32(0), *state])[1:]

    def scan(self, x):
        state, emitted, length = self._pick_state(x), self.pick(), self.choices.choice((1, 2, 3, 5))
        if emitted.ndim < 4 and emitted.size * length <= MOST_ELEMENTS:
            body = self._draw_body([*state, emitted])
            rows = self.pick_like((length, *draw_shape(self.choices, self.choices.randint(0, 2), 300)), x.dtype)

            def step(carry, row):
                *carry, y = body(*carry, row)
                return carry, y

            carry, ys = ow.scan(step, state, rows, reverse=self.choices.random() < 0.3)
            return [*carry, ys]


def draw_program(seed):
    """A function, its arguments, and whether it includes gradients, whose numbers are not small integers."""
    choices = random.Random(seed)
    arguments = [draw_array(choices, draw_shape(choices), choices.choice(d)) for d in (FLOATS, DTYPES, DTYPES)]
    count, has_gradients = choices.randint(2, 10), choices.random() < 0.4
    if not has_gradients and choices.random() < 0.3:
        for special in (np.nan, np.inf, -np.inf):
            arguments[0].flat[choices.randrange(arguments[0].size)] = special

    def compute(*arrays):
        steps = Steps(seed, arrays[::-1]).run(count)
        return [*steps.pool[-2:], steps.pick()]

    def differentiate(x, *others):
        def loss(x):
            results = compute(x, *others)
            return np.sum(x) + sum(
                np.sum(ops.cast(y, x.dtype) * draw_array(random.Random(0), y.shape, x.dtype)) for y in results
            )

        return list(ow.value_and_grad(loss)(x))

    return differentiate if has_gradients else compute, arguments, has_gradients
