"""Random calls of every traceable NumPy function.

To cover another function, add its name to a row of `CALLS`, or add a row. A row is a function that takes a `Draw` and
returns a `call(...)`. Some calls should be invalid, since errors are compared too.
"""

import dataclasses
import itertools

import numpy as np

DTYPES = [
    *["float64"] * 7,
    *["float32", "int64", "complex128"] * 2,
    *["bool", "int8", "uint8", "int32", "uint64", "float16", "complex64"],
]
REAL = [dtype for dtype in DTYPES if "complex" not in dtype]
NUMERIC = [dtype for dtype in DTYPES if dtype != "bool"]
INTEGER = ["bool", "int8", "uint8", "int16", "int32", "int64", "int64", "uint64"]
SIZES = [0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5]
OMITTED = object()


@dataclasses.dataclass
class Traced:
    """An argument that the function is given as a tracer."""

    array: np.ndarray


def call(*args, **kwargs):
    return args, {name: value for name, value in kwargs.items() if value is not OMITTED}


class Draw:
    """The source of one call's arguments. Its arrays mostly share a dtype, and all hold one sort of values."""

    def __init__(self, random):
        self.random = random
        self.generator = np.random.default_rng(random.getrandbits(64))
        self.values = self.choice("generic", "generic", "tied", "special")
        self.usual_dtype = self.choice(*DTYPES)

    def choice(self, *options):
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def integer(self, low, high):
        return self.random.randint(low, high)

    def maybe(self, *options):
        """The value of a keyword, which is as often left out."""
        return self.choice(*options) if self.chance(0.5) else OMITTED

    def rarely(self, *options):
        return self.choice(*options) if self.chance(0.12) else OMITTED

    def flag(self):
        return self.maybe(True, True, False)

    def dtype(self):
        return self.rarely("float32", "float64", "float64", "int64", "complex128")

    def size(self):
        return self.choice(*SIZES)

    def shape(self, least=0, most=3):
        """A shape whose rank is in this range, but for a few that fall short of it."""
        rank = self.integer(0, most) if self.chance(0.06) else self.integer(least, most)
        return tuple(self.size() for _ in range(rank or (most and self.integer(0, 1))))

    def like(self, shape):
        """A shape that usually broadcasts to `shape`."""
        if self.chance(0.05):
            return self.shape()
        kept = shape[self.integer(0, len(shape)) :] if self.chance(0.3) else shape
        return tuple(1 if self.chance(0.15) else size for size in kept)

    def near(self, size):
        return self.size() if self.chance(0.08) else size

    def axis(self, shape):
        rank = len(shape)
        return self.choice(rank, -rank - 1, 0, -1) if self.chance(0.06) or not rank else self.integer(-rank, rank - 1)

    def axes(self, shape, count=None):
        count = self.integer(0, len(shape)) if count is None else count
        if count > len(shape) or self.chance(0.05):
            return tuple(self.axis(shape) for _ in range(count))
        return tuple(axis - len(shape) * self.chance(0.3) for axis in self.random.sample(range(len(shape)), count))

    def any_axes(self, shape):
        return self.choice(OMITTED, None, self.axis(shape), self.axis(shape), self.axes(shape))

    def plain(self, shape, dtypes=DTYPES):
        dtype = np.dtype(self.usual_dtype if self.usual_dtype in dtypes and self.chance(0.8) else self.choice(*dtypes))
        if self.values == "extreme" and dtype.kind in "iuf":
            return self.extreme(shape, dtype)
        if dtype.kind in "biu":
            return self.generator.integers(-4 * (dtype.kind == "i"), 2 if dtype.kind == "b" else 6, shape).astype(dtype)
        array = np.empty(shape, dtype)
        for part in (array.real, array.imag) if dtype.kind == "c" else (array,):
            is_tied = self.values == "tied"
            part[...] = self.generator.integers(-4, 5, shape) / 2 if is_tied else self.generator.normal(size=shape)
        if self.values == "special":
            special = self.generator.choice([np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0], shape)
            np.copyto(array, special, where=self.generator.random(shape) < 0.3)
        return array

    def extreme(self, shape, dtype):
        """Numbers from the whole range of the dtype."""
        if dtype.kind == "f":
            widest = self.choice(4, 10, np.finfo(dtype).maxexp - 2)
            scales = 2 ** self.generator.uniform(-widest, widest, shape)
            return np.asarray(self.generator.choice([-1, 1], shape) * scales, dtype)
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        return np.asarray(self.generator.choice(np.array([least, least + 1, 0, 1, 2, 7, most - 1, most], dtype), shape))

    def widely(self):
        """Allow extreme numbers, for a function that does not add up errors of rounding."""
        self.values = self.choice(self.values, self.values, "extreme")
        return self

    def array(self, shape=None, dtypes=DTYPES):
        return Traced(self.plain(self.shape() if shape is None else shape, dtypes))

    def operand(self, shape, dtypes=DTYPES):
        """A tracer, a plain array, or Python's numbers."""
        array = self.plain(shape, dtypes)
        is_listable = array.size and not (array.dtype.kind == "u" and array.max() > np.iinfo(np.int64).max)
        return self.choice(Traced(array), Traced(array), array, array.tolist() if is_listable else array)

    def mask(self, shape):
        return self.operand(shape, ["bool"])

    def indices(self, shape, size):
        indices = np.asarray(self.generator.integers(-size, size + (not size or self.chance(0.1)), shape))
        return self.choice(indices, Traced(indices), Traced(indices.astype(np.int32)))

    def finite(self):
        """Leave out NaN and infinities, for which LAPACK's and the FFT's results depend on their builds."""
        self.values = self.values.replace("special", "tied")
        return self

    def square(self):
        size = self.size()
        return self.shape(0, 1) if self.chance(0.04) else (*self.choice((), (), (self.size(),)), size, self.near(size))


CALLS = {}
SPECIFIED_PARTS = {}
"""By name, a wrapper that keeps only the part of a result that NumPy specifies, or that `jit` can know."""


def row(names, prefix="numpy."):
    def add(draw_call):
        CALLS.update(dict.fromkeys((prefix + name for name in names.split()), draw_call))
        return draw_call

    return add


def shaped(least=0, most=3, dtypes=DTYPES):
    """Turn a function of a `Draw`, a traced array and its shape into a row."""

    def adapt(draw_call):
        def draw_array_and_call(d):
            shape = d.shape(least, most)
            return draw_call(d, d.array(shape, dtypes), shape)

        return draw_array_and_call

    return adapt


def rows(calls, *ranks, **options):
    for names, draw_call in calls.items():
        row(names)(shaped(*ranks, **options)(draw_call))


# Elementwise functions


def pair(d, dtypes=DTYPES):
    shape = d.shape()
    operands = [d.array(shape, dtypes), d.operand(d.choice((), d.like(shape), d.like(shape)), dtypes)]
    return operands[:: d.choice(1, -1)]


row("""
    absolute arccos arccosh arcsin arcsinh arctan arctanh cbrt ceil conjugate cos cosh deg2rad degrees exp exp2 expm1
    fabs floor isfinite isinf isnan log log10 log1p log2 logical_not negative positive rad2deg radians reciprocal rint
    sign sin sinh sqrt square tan tanh trunc
""")(lambda d: call(d.widely().array(), dtype=d.dtype()))
row("""
    add arctan2 copysign divide equal float_power floor_divide fmax fmin fmod greater greater_equal heaviside hypot
    less less_equal logaddexp logaddexp2 logical_and logical_or logical_xor maximum minimum multiply nextafter
    not_equal power remainder subtract divmod
""")(lambda d: call(*pair(d.widely()), dtype=d.dtype()))
row("bitwise_and bitwise_or bitwise_xor left_shift right_shift")(
    lambda d: call(*pair(d.widely(), [*INTEGER, "float32"]))
)
row("invert")(lambda d: call(d.array(None, [*INTEGER, "float32"])))
row("fix imag real iscomplexobj isrealobj isneginf isposinf sinc ndim shape")(lambda d: call(d.widely().array()))
row("result_type")(lambda d: call(d.array(), d.choice(d.array(), 1, 1.0, 1j, np.float32, "int16")))
row("isclose allclose")(lambda d: call(*pair(d), rtol=d.maybe(0, 0.5), atol=d.maybe(0, 1), equal_nan=d.flag()))
rows(
    {
        "angle": lambda d, x, s: call(x, deg=d.flag()),
        "around round": lambda d, x, s: call(x, decimals=d.maybe(-1, 0, 1, 2)),
        "astype": lambda d, x, s: call(x, d.choice(*(t for t in DTYPES if d.values != "special" or "int" not in t))),
        "clip": lambda d, x, s: call(x, *(d.choice(None, -1, 300, 0.5, d.operand(d.like(s), REAL)) for _ in "ab")),
        "nan_to_num": lambda d, x, s: call(
            x, **{name: d.maybe(2, np.inf, -np.inf, np.nan) for name in ("nan", "posinf", "neginf")}
        ),
        "polyval": lambda d, x, s: call(d.operand(d.shape(1, 1)), x),
        "where": lambda d, x, s: call(d.choice(d.mask(s), d.operand(d.like(s))), x, d.operand(d.like(s))),
        "select": lambda d, x, s: call(
            [d.mask(d.like(s)), d.choice(*[d.mask(s)] * 9, d.operand(s))],
            [x, d.operand(d.like(s)), 1][: d.choice(*[2] * 9, 3)],
            default=d.maybe(1.5, d.operand(())),
        ),
    }
)


# Reductions


def reduction(*keywords):
    def draw_call(d, x, shape):
        options = {
            "dtype": d.dtype() if d.values != "special" else d.rarely("float64"),
            "initial": d.rarely(2, 2, d.operand((), ["int8"])),
            "where": d.rarely(d.mask(d.like(shape))),
            "ddof": d.maybe(0, 1, 1, 2.5),
        }
        return call(x, axis=d.any_axes(shape), keepdims=d.flag(), **{name: options[name] for name in keywords})

    return draw_call


def average(d, x, shape):
    axis = d.any_axes(shape)
    listed = [axis] if isinstance(axis, int) else axis if isinstance(axis, tuple) else []
    along = tuple(shape[each % len(shape)] for each in listed if shape)
    weights = d.maybe(d.operand(shape), d.operand(along))
    return call(x, axis=axis, weights=weights, keepdims=d.flag(), returned=d.rarely(True))


rows(
    {
        "sum prod nansum nanprod add.reduce multiply.reduce": reduction("dtype", "initial", "where"),
        "max min amax amin nanmax nanmin maximum.reduce minimum.reduce": reduction("initial", "where"),
        "mean nanmean": reduction("dtype", "where"),
        "var std nanvar nanstd": reduction("dtype", "where", "ddof"),
        "all any logical_and.reduce logical_or.reduce": reduction("where"),
        "ptp count_nonzero median": reduction(),
        "logaddexp.reduce": lambda d, x, s: call(x, axis=d.maybe(d.axis(s)), keepdims=d.flag()),
        "argmax argmin": lambda d, x, s: call(x, axis=d.maybe(None, d.axis(s), d.axis(s)), keepdims=d.flag()),
        "cumsum cumprod add.accumulate multiply.accumulate": lambda d, x, s: call(
            x, axis=d.maybe(d.axis(s)), dtype=d.rarely("float64", "complex128")
        ),
        "average": average,
    }
)

# Rearrangements


def reshape(d, x, shape):
    sizes = d.random.sample(shape, len(shape))
    target = d.choice(sizes, [-1, *sizes[1:]], [1, *sizes], -1, d.shape())
    return call(x, target, order=d.maybe("C", "F"))


def joining(*keywords):
    def draw_call(d, x, shape):
        others = [d.operand(tuple(d.near(size) for size in shape)) for _ in range(d.integer(0, 2))]
        options = {"axis": d.maybe(d.axis(shape), d.axis((*shape, 1))), "dtype": d.dtype()}
        return call(d.choice([x, *others], (*others, x), x), **{name: options[name] for name in keywords})

    return draw_call


def cuts(d):
    return d.choice(1, 2, 3, d.integer(-1, 4), [1], [1, 3], [2, 1], [-1], [])


def pad(d, x, shape):
    computed = ("mean", "median", "maximum", "minimum", "linear_ramp") if d.values != "special" else ("edge",)
    mode = d.choice("constant", "constant", "edge", "reflect", "symmetric", "wrap", d.choice(*computed))
    each = [(d.integer(0, 3), d.integer(0, 6)) for _ in shape]
    widths = d.choice(1, (2, 0), ((1, 2),), each, each, {d.axis(shape): d.choice(2, (0, 1))}, d.integer(-1, 2))
    values = d.maybe(3, (1, 2), [(axis, 4) for axis in range(len(shape))]) if mode == "constant" else OMITTED
    return call(x, widths, mode, constant_values=values)


def take(d, x, shape):
    mode = d.maybe("wrap", "wrap", "clip", "clip", "raise", "warp")
    indices = d.choice(d.indices(d.shape(0, 2), min(shape, default=1)), d.indices((2,), 9), [0], 0)
    return call(x, indices, axis=d.maybe(d.axis(shape)), mode=mode)


def take_along_axis(d, x, shape):
    axis = d.axis(shape)
    sizes = [d.size() if each == axis % len(shape) else d.near(size) for each, size in enumerate(shape)]
    return call(x, d.indices(sizes, min(shape, default=1)), d.choice(axis, axis, axis, None))


def like(d, *args):
    return call(*args, dtype=d.dtype(), shape=d.rarely(d.shape(), 2))


def diagonal_options(d, shape):
    first, second = d.axes(shape, 2) if d.chance(0.5) else (OMITTED, OMITTED)
    return {"offset": d.maybe(-6, -2, -1, 1, 2, 5), "axis1": first, "axis2": second}


rows(
    {
        "array asarray asanyarray": lambda d, x, s: call(
            d.choice(x, [x, d.finite().operand(s, REAL)]), dtype=d.dtype(), like=x
        ),
        "copy ravel": lambda d, x, s: call(x, order=d.maybe("C", "F")),
        "atleast_1d atleast_2d atleast_3d": lambda d, x, s: call(x, *[d.operand(d.shape())] * d.integer(0, 1)),
        "zeros_like ones_like empty_like": lambda d, x, s: like(d, x),
        "full_like": lambda d, x, s: like(d, x, d.choice(2, 2.5, d.finite().operand(d.like(s), INTEGER))),
        "size": lambda d, x, s: call(x, axis=d.maybe(d.axis(s))),
        "reshape": reshape,
        "resize": lambda d, x, s: call(x, d.choice(d.shape(), d.integer(-1, 9))),
        "transpose": lambda d, x, s: call(x, axes=d.maybe(None, d.axes(s, d.near(len(s))))),
        "expand_dims": lambda d, x, s: call(x, d.choice(d.axis((*s, 1)), d.axes((*s, 1, 1), 2), ())),
        "squeeze flip": lambda d, x, s: call(x, axis=d.any_axes(s)),
        "broadcast_to": lambda d, x, s: call(d.array(d.like(s)), s),
        "broadcast_arrays": lambda d, x, s: call(x, d.operand(d.like(s))),
        "tile": lambda d, x, s: call(x, d.choice(2, d.shape(), -1 if all(s) else 1)),
        "repeat": lambda d, x, s: call(x, d.choice(2, 0, [3], list(d.shape(1, 3)), -all(s)), axis=d.maybe(d.axis(s))),
        "roll": lambda d, x, s: call(x, d.choice(d.integer(-7, 7), (1, -2)), axis=d.any_axes(s)),
        "fft.fftshift fft.ifftshift": lambda d, x, s: call(x, axes=d.any_axes(s)),
        "append": lambda d, x, s: call(x, d.operand(d.like(s)), axis=d.maybe(d.axis(s))),
        "stack": joining("axis", "dtype"),
        "hstack vstack": joining("dtype"),
        "dstack column_stack": joining(),
        "block": lambda d, x, s: call(
            d.choice(x, [x, x], [[x], [d.array(s)]], [[x, d.plain(s)], [x, x]], [x, 1], [[x], x], [x, []], [x, (x,)])
        ),
        "meshgrid": lambda d, x, s: call(
            x, *[d.operand((2,))] * d.integer(0, 2), indexing=d.maybe(*["ij", "xy"] * 3, "yx"), sparse=d.flag()
        ),
        "diagflat": lambda d, x, s: call(x, k=d.maybe(-2, 1)),
        "pad": pad,
        "take": take,
    }
)
rows(
    {
        "flipud": lambda d, x, s: call(x),
        "swapaxes": lambda d, x, s: call(x, d.axis(s), d.axis(s)),
        "moveaxis": lambda d, x, s: call(x, *d.choice((d.axis(s), d.axis(s)), (d.axes(s, 2), d.axes(s, 2)))),
        "rollaxis": lambda d, x, s: call(x, d.axis(s), start=d.maybe(d.axis((*s, 1)))),
        "concatenate": joining("axis", "dtype"),
        "unstack": lambda d, x, s: call(x, axis=d.maybe(d.axis(s))),
        "split array_split": lambda d, x, s: call(x, cuts(d), axis=d.maybe(d.axis(s))),
        "hsplit": lambda d, x, s: call(x, cuts(d)),
        "take_along_axis": take_along_axis,
        "delete": lambda d, x, s: call(
            x, d.choice(0, -1, 3, [0, 0, 1], [], slice(1, None, 2), [True, False]), axis=d.maybe(d.axis(s))
        ),
        "insert": lambda d, x, s: call(
            x,
            d.choice(0, -1, 3, [1], [0, 1], slice(2)),
            d.choice(7, d.operand(d.choice((), (2,), s[1:]), INTEGER), d.operand((), [x.array.dtype.name])),
            axis=d.maybe(d.axis(s)),
        ),
        "apply_along_axis": lambda d, x, s: call(d.choice(np.sum, np.flip, np.diag), d.axis(s), x),
        "lib.stride_tricks.sliding_window_view": lambda d, x, s: call(
            x, *d.choice((d.integer(-1, 3), d.axis(s)), ((2,) * len(s),), ((1, 2), (d.axis(s), d.axis(s))))
        ),
        "tril triu": lambda d, x, s: call(x, k=d.maybe(-6, -1, 1, 2)),
    },
    1,
)
rows(
    {
        "fliplr matrix_transpose linalg.matrix_transpose": lambda d, x, s: call(x),
        "vsplit": lambda d, x, s: call(x, cuts(d)),
        "rot90": lambda d, x, s: call(x, k=d.maybe(-1, 0, 2, 3, 5), axes=d.maybe(d.axes(s, 2))),
        "diagonal": lambda d, x, s: call(x, **diagonal_options(d, s)),
        "trace": lambda d, x, s: call(x, **diagonal_options(d, s), dtype=d.rarely("complex128")),
    },
    2,
)
rows({"dsplit": lambda d, x, s: call(x, cuts(d))}, 3)
rows({"diag": lambda d, x, s: call(x, k=d.maybe(-6, -1, 1, 2))}, 1, 2)

# Sequences


def quantiles(scale, skips_nan=False):
    def draw_call(d, x, shape):
        q = d.choice(0, 0.5 * scale, 0.3 * scale, scale, [0.25 * scale, scale], np.float32([[0.5]]) * scale, 101)
        q = d.choice(q, q, q, Traced(np.array([0.31, 0.77]) * scale))
        method = d.rarely("lower", "higher", "nearest", "midpoint")
        axis = d.any_axes(shape)
        if skips_nan and isinstance(axis, tuple) and isinstance(q, np.ndarray):
            q = q.ravel()  # For a matrix of fractions and a tuple of axes, NumPy returns its axes out of order.
        return call(x, q, axis=axis, keepdims=d.flag(), method=method)

    return draw_call


def gradient(d, x, shape):
    axis = d.axis(shape)
    places = np.cumsum(d.generator.uniform(0.5, 2, d.near(shape[axis % len(shape)] if shape else 1)))
    spacing = d.choice(2, 0.5, places, Traced(places), np.arange(len(places)) ** 2)
    along = call(x, spacing, axis=axis, edge_order=OMITTED if d.values == "special" else d.maybe(1, 2, 2, 2, 3))
    return d.choice(call(x, axis=d.any_axes(shape)), call(x, 0.5), along, along, call(x, 2, 3))


def trapezoid(d, y, shape):
    axis = d.axis(shape)
    along = (shape[axis % len(shape)],) if shape else ()
    steps = tuple(max(size - (each == axis % len(shape)), 0) for each, size in enumerate(shape))
    x = d.maybe(d.operand(along), d.operand(shape))
    return call(y, x=x, dx=d.maybe(0.5, d.operand(d.like(steps))), axis=axis)


def interp(d, x, shape):
    knots = np.sort(d.plain((d.size(),), REAL))
    knots = knots[np.isfinite(knots)]
    values = d.operand((d.near(len(knots)),))
    ends = {side: d.rarely(7, d.operand((), REAL)) for side in ("left", "right")}
    return call(x, d.choice(knots, Traced(knots)), values, **ends, period=d.rarely(2.5))


rows(
    {
        "sort": lambda d, x, s: call(x, axis=d.maybe(None, d.axis(s)), kind=d.rarely("stable", "heapsort", "x")),
        "argsort": lambda d, x, s: call(x, axis=d.maybe(None, d.axis(s)), stable=True),
        "quantile": quantiles(1),
        "percentile": quantiles(100),
        "diff": lambda d, x, s: call(
            x, n=d.maybe(0, 1, 2, 2, 6, -1), axis=d.maybe(d.axis(s)), prepend=d.rarely(0, x), append=d.rarely(1.5, x)
        ),
        "gradient": gradient,
        "trapezoid": trapezoid,
    },
    1,
)
rows({"interp": interp}, dtypes=REAL)
rows(
    {
        "linspace": lambda d, x, s: call(
            x,
            d.operand(d.like(s)),
            d.choice(0, 1, 2, 5, 5, 7, -1),
            endpoint=d.flag(),
            retstep=d.rarely(True),
            dtype=d.rarely("complex128"),
            axis=d.rarely(-1),
        )
    }
)
rows(
    {
        "convolve correlate": lambda d, x, s: call(
            x, d.operand(d.shape(1, 1)), mode=d.maybe(*["full", "same", "valid"] * 3, "half")
        ),
        "vander": lambda d, x, s: call(x, N=d.maybe(0, 1, 3), increasing=d.flag()),
    },
    1,
    1,
)

# Fourier transforms

NORMS = (None, "backward", "ortho", "ortho", "forward", "forward", "unit")


@row("fft ifft rfft irfft hfft ihfft", "numpy.fft.")
def fourier(d):
    shape = d.finite().shape(1)
    n = d.maybe(0, 1, 2, 3, 6, 7) if all(shape) else OMITTED  # NumPy's irfft pads an empty row with stray memory.
    return call(d.array(shape), n=n, axis=d.maybe(d.axis(shape)), norm=d.maybe(*NORMS))


@row("fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn", "numpy.fft.")
def fourier_over_axes(d):
    shape = d.finite().shape(2)
    axes = d.maybe(d.axes(shape, d.integer(1, 2)))
    sizes = (
        OMITTED
        if axes is OMITTED or not all(shape)
        else d.maybe([d.choice(-1, 1, 2, 3, 4, 5) for _ in range(d.near(len(axes)))])
    )
    return call(d.array(shape), s=sizes, axes=axes, norm=d.maybe(*NORMS))


# Products


def finite_if_scalar(d, shapes):
    """BLAS skips a product with a factor that is a single zero, whatever the other factor holds."""
    return d.finite() if any(np.prod(shape) == 1 for shape in shapes) else d


def factors(d, *core_shapes):
    """A traced array and another operand, whose shapes end in these and broadcast before them."""
    batch = d.shape(0, 1)
    shapes = [(*d.like(batch), *map(d.near, core)) for core in core_shapes]
    traced, d = d.integer(0, len(shapes) - 1), finite_if_scalar(d, shapes)
    return [d.array(shape) if place == traced else d.operand(shape) for place, shape in enumerate(shapes)]


@row("matmul linalg.matmul dot")
def matrix_product(d):
    inner = d.size()
    return call(*factors(d, d.choice((inner,), (d.size(), inner)), d.choice((inner,), (inner, d.size()))))


@row("einsum")
def einsum(d):
    sizes = {letter: d.size() for letter in "ijkL"}
    terms = ["".join(d.choice(*sizes) for _ in range(d.integer(0, 3))) for _ in range(d.choice(1, 2, 2, 3, 4))]
    batch = d.shape(0, 1) if d.chance(0.3) else None
    shapes = [[1 if d.chance(0.06) else sizes[letter] for letter in term] for term in terms]
    if batch is not None:
        terms, shapes = [f"...{term}" for term in terms], [[*d.like(batch), *shape] for shape in shapes]
    used = sorted(set("".join(terms)) - {"."})
    output = "..." * (batch is not None) + "".join(d.random.sample(used, d.integer(0, len(used))))
    equation = ",".join(terms) + d.choice("", *[f"->{output}"] * 8, f"->{output}i")
    dtypes = [d.usual_dtype, "float64"]  # NumPy's optimized path sums each narrow operand in its own dtype.
    operands = [d.finite().array(shapes[0], dtypes), *(d.operand(shape, dtypes) for shape in shapes[1:])]
    is_alike = d.usual_dtype in ("float64", "int64", "complex128")
    if d.chance(0.3):
        sublists = [
            [... if each == "." else "Lijk".index(each) for each in term.replace("...", ".")]
            for term in equation.replace("->", ",").split(",")
        ]
        pairs = itertools.chain.from_iterable(zip(operands, sublists, strict=False))
        return call(*pairs, *sublists[len(operands) :], dtype=d.rarely("complex128"))
    return call(equation, *operands, optimize=d.maybe(True, "greedy", "optimal") if is_alike else OMITTED)


@row("tensordot")
def tensordot(d):
    shared = d.shape(0, 2)
    count = len(shared)
    axes = d.choice(count, (list(range(-count, 0)), list(range(count))), (-1, 0))
    shapes = (*d.shape(0, 1), *shared), (*map(d.near, shared), *d.shape(0, 1))
    return call(finite_if_scalar(d, shapes).array(shapes[0]), d.operand(shapes[1]), axes)


@row("linalg.multi_dot")
def multi_dot(d):
    sizes = [d.size() for _ in range(d.choice(2, 3, 3, 4, 4, 5))]
    shapes = [(rows, d.near(columns)) for rows, columns in itertools.pairwise(sizes)]
    shapes[0] = shapes[0][d.integer(0, 1) :]
    shapes[-1] = shapes[-1][: d.integer(1, 2)]
    return call([d.finite().array(shape, ["float64", "complex128"]) for shape in shapes])


row("inner")(lambda d: call(*factors(d, *[d.shape(0, 1)] * 2)))


row("vecdot")(lambda d: call(*factors(d, *[(d.size(),)] * 2)))
row("matvec")(lambda d: call(*factors(d, (d.size(), 3), (3,))))
row("vecmat")(lambda d: call(*factors(d, (3,), (3, d.size()))))
row("cross")(lambda d: call(*factors(d, *[(d.choice(2, 3),) for _ in "ab"]), axis=d.rarely(-1, 0), axisc=d.rarely(0)))
row("linalg.cross")(lambda d: call(*factors(d, (3,), (3,)), axis=d.rarely(-1, 0)))


def covariance(d, x, shape):
    if d.chance(0.3):
        weights = {"fweights": d.maybe([1, 2, 3]), "aweights": d.maybe(Traced(d.generator.uniform(1, 2, 3)))}
        return call(d.finite().array((2, 3)), **weights, bias=d.flag())
    return call(x, y=d.maybe(d.operand(shape)), rowvar=d.flag(), bias=d.flag(), ddof=d.rarely(0, 2))


rows({"outer kron": lambda d, x, s: call(x, d.operand(d.shape())), "vdot": lambda d, x, s: call(x, d.operand(s[::-1]))})
rows(
    {
        "cov": covariance,
        "corrcoef": lambda d, x, s: call(x, y=d.maybe(d.operand(s)), rowvar=d.flag()),
    },
    1,
    2,
)

# Factorizations and norms

ORDERS = (None, "fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf)


def matrices(d):
    """Matrices of full rank, since rounding decides the factors of any other."""
    d.values = "generic"
    shape = d.shape(2)
    array = d.plain(shape, NUMERIC)
    if array.dtype.kind in "iu" and len(shape) > 1:
        array += np.eye(*shape[-2:], dtype=array.dtype) * np.arange(20, 120, 20, dtype=array.dtype)[: shape[-1]]
    return Traced(array)


def invertible(d):
    """Square matrices that are well conditioned, or else exactly singular."""
    array = d.finite().plain(d.square(), NUMERIC)
    if array.ndim > 1:
        array += 20 * np.eye(*array.shape[-2:], dtype=array.dtype)
        array[..., :1] *= not d.chance(0.15)
    return Traced(array)


@row("linalg.svd")
def svd(d):
    a, full_matrices = matrices(d), d.flag()
    if a.array.dtype.kind == "c" and full_matrices and len(set(a.array.shape[-2:])) > 1:
        d.values = "tied"  # The phases of the spare vectors are arbitrary, so finite differences do not apply.
    return call(a, full_matrices=full_matrices, compute_uv=d.flag())


@row("linalg.solve")
def solve(d):
    a = invertible(d)
    size = d.near(a.array.shape[-1] if a.array.ndim else 1)
    return call(a, d.operand(d.choice((size,), (size, d.size()), (*d.like(a.array.shape[:-2]), size, 2))))


@row("linalg.norm")
def norm(d):
    shape = d.shape()
    axis = d.choice(OMITTED, d.axis(shape), d.axis(shape), d.axes(shape, 2))
    order = d.maybe(*ORDERS, 0, 3, 0.5)
    if order in ("nuc", 2, -2):
        d.finite()
    return call(d.array(shape), ord=order, axis=axis, keepdims=d.flag())


row("linalg.inv linalg.det linalg.slogdet")(lambda d: call(invertible(d)))
row("linalg.matrix_power")(lambda d: call(invertible(d), d.choice(-2, -1, 0, 1, 2, 3, 5, 0.5)))
row("linalg.cholesky")(lambda d: call(d.choice(invertible(d), invertible(d), d.array(d.square())), upper=d.flag()))
row("linalg.eigh linalg.eigvalsh")(
    lambda d: call(d.finite().array(d.square()), UPLO=d.maybe("L", "U", "U", "U", "u", "l", "X"))
)
row("linalg.svdvals")(lambda d: call(d.finite().array(d.shape(2))))
row("linalg.qr")(lambda d: call(matrices(d), mode=d.maybe("reduced", "complete", "complete", "r", "r", "thin")))
row("linalg.pinv")(lambda d: call(matrices(d), rcond=d.rarely(0.3, None), rtol=d.maybe(None, None, 0.3)))
row("linalg.matrix_norm")(lambda d: call(d.finite().array(d.shape(2)), ord=d.maybe(*ORDERS), keepdims=d.flag()))

# More linear algebra

DOUBLE = ["float64", "float64", "complex128"]


def generic(d, shape, dtypes=DOUBLE):
    """Distinct values that are not zero, for a function whose result has a shape or an order that they decide."""
    d.values = "generic"
    return d.array(shape, dtypes)


def as_complex(function, *args, **kwargs):
    result = function(*args, **kwargs)
    return [part + 0j for part in result] if isinstance(result, (list, tuple)) else result + 0j


@row("linalg.lstsq")
def least_squares(d):
    shape = (d.integer(1, 5), d.integer(1, 4))
    return call(generic(d, shape), d.operand((d.near(shape[0]), *d.choice((), (2,))), DOUBLE), rcond=d.maybe(None, -1))


@row("linalg.tensorsolve")
def tensorsolve(d):
    a = generic(d, (2, 3, d.near(6)))
    return d.choice(call(a, d.operand((2, 3), DOUBLE)), call(generic(d, (2, 6, 3)), d.plain((6,), DOUBLE), axes=(0, 2)))


SPECIFIED_PARTS |= dict.fromkeys(["numpy.linalg.eig", "numpy.linalg.eigvals", "numpy.roots"], as_complex)
row("linalg.eig linalg.eigvals")(lambda d: call(generic(d, d.square(), [*DOUBLE, "float32"])))
row("linalg.cond")(lambda d: call(d.choice(generic(d, d.square()), generic(d, (3, 2))), p=d.maybe(*ORDERS)))
row("linalg.matrix_rank")(
    lambda d: call(invertible(d), tol=d.rarely(19.9), rtol=d.rarely(0.9), hermitian=d.rarely(True))
)
row("linalg.tensorinv")(lambda d: call(generic(d, (4, 2, 2)), ind=d.choice(1, 1, 1, 0, 2)))
row("linalg.tensordot")(lambda d: call(*factors(d, (3,), (3, 2)), axes=d.choice(0, (-1, -2))))
row("linalg.vecdot")(lambda d: call(*factors(d, (3, 2), (3, 2)), axis=d.maybe(-1, -2)))
rows({"linalg.outer": lambda d, x, s: call(x, d.operand(d.shape(1, 1)))}, 1, 1)
rows({"linalg.trace linalg.diagonal": lambda d, x, s: call(x, offset=d.maybe(-1, 1, 2))}, 2)
rows({"linalg.vector_norm": lambda d, x, s: call(x, axis=d.any_axes(s), keepdims=d.flag(), ord=d.maybe(1, 3, np.inf))})

# Polynomials


def coefficients(d):
    return generic(d, (d.integer(1, 5),))


def fit(d, **options):
    count, degree = d.integer(4, 7), d.integer(-1, 2)
    x, y = generic(d, (count,), ["float64"]), d.operand((d.near(count), *d.choice((), (2,))), ["float64"])
    return call(x, y, degree, w=d.maybe(d.operand((count,), ["float64"])), full=d.rarely(True), **options)


def series(suffix):
    bases = ("polynomial.poly", "chebyshev.cheb", "legendre.leg", "laguerre.lag", "hermite.herm", "hermite_e.herme")
    return row(" ".join(basis + suffix for basis in bases), "numpy.polynomial.")


row("polyadd polysub polymul polydiv")(lambda d: call(coefficients(d), d.operand((d.integer(1, 4),), DOUBLE)))
row("polyder")(lambda d: call(coefficients(d), m=d.maybe(0, 2, 6, -1)))
row("polyint")(lambda d: call(coefficients(d), m=d.maybe(0, 2, 3, -1), k=d.maybe(1, d.operand((2,), DOUBLE))))
row("roots")(lambda d: call(coefficients(d)))
row("poly")(lambda d: call(d.choice(coefficients(d), generic(d, (3, d.near(3))))))
row("polyfit")(lambda d: fit(d, cov=d.maybe(True, "unscaled")))
series("fit")(fit)
series("val")(
    lambda d: call(generic(d, d.shape()), d.operand((d.integer(1, 4), *d.choice((), (1,))), DOUBLE), tensor=d.flag())
)
series("vander")(lambda d: call(generic(d, d.shape()), d.integer(-1, 4)))
series("der")(lambda d: call(generic(d, (4, 3)), m=d.maybe(0, 2, -1), scl=d.maybe(0.5), axis=d.maybe(1, -2)))

# Searching, selecting and counting


def at_kth(function, a, kth, **options):
    """Only the element at `kth` has a place that NumPy specifies."""
    result, axis = function(a, kth, **options), options.get("axis", -1)
    return np.take(np.take_along_axis(a, result, axis) if function.__name__ == "argpartition" else result, kth, axis)


def sorted_vector(d):
    vector = np.sort(d.plain((d.size(),), REAL))
    return d.choice(vector, Traced(vector))


def bins(d):
    return d.choice(1, 3, 4, 0, [-1.0, 0.0, 0.5, 2.0], Traced(np.array([-2.1, 0.1, 1.1])))


def histogram(d, *samples, ranges, **options):
    weights = d.maybe(d.finite().operand((6,), ["float64"]))  # NumPy subtracts running sums, which spreads a NaN.
    return call(*samples, range=d.maybe(ranges), weights=weights, density=d.rarely(True), **options)


@row("piecewise")
def piecewise(d):
    x = d.finite().array(d.shape(), ["float64", "float32", "int64"])
    conditions = [d.choice(mask, Traced(mask)) for mask in (np.asarray(x.array < 0), np.asarray(x.array > 1))]
    return call(x, conditions, [np.square, d.choice(2.5, np.sqrt), lambda v: 3 * v][: d.choice(1, 2, 2, 3, 3)])


SPECIFIED_PARTS |= dict.fromkeys(["numpy.partition", "numpy.argpartition"], at_kth)
SPECIFIED_PARTS["numpy.unique_values"] = lambda function, x: np.sort(function(x))
rows(
    {
        "nonzero flatnonzero argwhere isreal iscomplex common_type": lambda d, x, s: call(x),
        "can_cast": lambda d, x, s: call(x, d.choice(*DTYPES), casting=d.maybe("same_kind")),
        "array_equal": lambda d, x, s: call(x, d.choice(x, d.operand(d.like(s))), equal_nan=d.flag()),
        "array_equiv": lambda d, x, s: call(x, d.choice(x, d.operand(d.like(s)))),
        "extract": lambda d, x, s: call(d.mask(s), x),
        "compress": lambda d, x, s: call(d.mask((d.integer(1, 3),)), x, axis=d.maybe(d.axis(s))),
        "choose": lambda d, x, s: call(
            d.operand(d.like(s), ["bool", "bool", "int64"]), [x, d.operand(s)], mode=d.maybe("wrap", "clip")
        ),
    }
)
rows(
    {
        "searchsorted": lambda d, x, s: call(sorted_vector(d), x, side=d.maybe("left", "right", "right", "up")),
        "digitize": lambda d, x, s: call(x, d.choice([-1, 0, 2], [1.5, 0, -1], [0, 1, 0], [0]), right=d.flag()),
        "isin": lambda d, x, s: call(x, d.operand(d.shape(), REAL), invert=d.flag()),
        "nanargmax nanargmin": lambda d, x, s: call(x, axis=d.maybe(None, d.axis(s)), keepdims=d.flag()),
        "unique": lambda d, x, s: call(x, *(d.chance(0.5) for _ in "abc"), axis=d.rarely(0), equal_nan=d.flag()),
        "unique_all unique_counts unique_inverse unique_values": lambda d, x, s: call(x),
        "union1d intersect1d setdiff1d setxor1d": lambda d, x, s: call(x, d.operand(d.shape(), [x.array.dtype.name])),
    },
    dtypes=REAL,
)
rows(
    {
        "partition argpartition": lambda d, x, s: call(x, d.integer(-2, 1), axis=d.maybe(None, d.axis(s))),
        "lexsort": lambda d, x, s: call((x, d.operand(s, REAL)), axis=d.maybe(d.axis(s))),
    },
    1,
    dtypes=REAL,
)
row("tril_indices_from triu_indices_from")(lambda d: call(d.array(d.shape(2, 2)), k=d.maybe(-1, 1)))
row("diag_indices_from")(lambda d: call(d.array(d.square())))
row("ix_")(lambda d: call(d.array(d.shape(1, 1), INTEGER), d.operand((2,), INTEGER)))
row("unravel_index")(lambda d: call(d.array(None, ["uint8", "int32"]), d.choice((2, 3), (2, 2, 4)), order=d.maybe("F")))
row("ravel_multi_index")(lambda d: call((d.array((2,), ["uint8"]), d.operand((), ["uint8"])), d.choice((6, 7), (5, 6))))
row("bincount")(
    lambda d: call(
        d.operand((5,), ["uint8", "uint8", "bool", "int64"]), d.array((d.near(5),), REAL), minlength=d.maybe(3, 9, -1)
    )
)
row("histogram")(lambda d: histogram(d, d.array((6,), ["float64"]), bins=bins(d), ranges=(-1, 1.5)))
row("histogram_bin_edges")(lambda d: call(d.array(None, ["float64", "int64"]), bins(d), range=d.maybe((-1, 1), (1, 1))))
row("histogram2d")(
    lambda d: histogram(
        d, *(d.array((6,), ["float64"]) for _ in "xy"), bins=d.choice(3, [2, bins(d)]), ranges=[(-1, 1), (0, 2)]
    )
)
row("histogramdd")(
    lambda d: histogram(d, d.array((6, 3), ["float64"]), bins=d.choice(2, [2, 1, 3]), ranges=[(-1, 1)] * 3)
)

# Accumulations, ranges and other functions of one array

row("signbit")(lambda d: call(d.finite().array(None, REAL)))
row("modf")(lambda d: call(d.widely().array()))
row("ldexp")(lambda d: call(d.widely().array((3,), REAL), d.operand((3,), ["int8", "int32"])))
row("i0")(lambda d: call(d.finite().array()))
rows(
    {
        "ascontiguousarray asfortranarray asarray_chkfinite": lambda d, x, s: call(x, dtype=d.rarely("complex128")),
        "full": lambda d, x, s: call(d.choice((2, *s), s, d.shape()), x, dtype=d.rarely("complex128")),
        "nancumsum nancumprod": lambda d, x, s: call(x, axis=d.maybe(d.axis(s))),
        "cumulative_sum cumulative_prod": lambda d, x, s: call(x, axis=d.maybe(d.axis(s)), include_initial=d.flag()),
        "ediff1d": lambda d, x, s: call(x, to_end=d.maybe(x), to_begin=d.rarely(1, [1.5, 2])),
    }
)
rows(
    {
        "maximum.accumulate minimum.accumulate logaddexp.accumulate": lambda d, x, s: call(x, axis=d.maybe(d.axis(s))),
        "add.reduceat": lambda d, x, s: call(x, d.choice([0], [0, 1], [1, 0, 0], [0, 2, 1]), axis=d.maybe(d.axis(s))),
        "apply_over_axes": lambda d, x, s: call(d.choice(np.sum, np.cumsum), x, d.choice(0, [0, -1])),
        "nanmedian": reduction(),
    },
    1,
    dtypes=REAL,
)
rows({"nanquantile": quantiles(1, True), "nanpercentile": quantiles(100, True)}, 1, dtypes=["float64"])
rows(
    {
        "unwrap": lambda d, x, s: call(x, discont=d.rarely(1.2), axis=d.maybe(d.axis(s)), period=d.maybe(1.3, 2, 3)),
        "logspace": lambda d, x, s: call(
            x, d.operand(d.like(s), DOUBLE), d.integer(-1, 4), base=d.maybe(2), axis=d.rarely(-1)
        ),
        "geomspace": lambda d, x, s: call(x, d.operand(d.like(s), DOUBLE), d.integer(-1, 4), endpoint=d.flag()),
    },
    dtypes=["float64", "float64", "int64"],
)

# Functions whose results have a shape or a dtype that depends on values, and which `jit` therefore refuses

NEEDS_VALUES = {"numpy.arange", "numpy.trim_zeros", "numpy.real_if_close"}
NEEDS_VALUES |= {
    f"numpy.lib.scimath.{name}" for name in ["sqrt", "log", "log2", "log10", "arccos", "arcsin", "arctanh"]
}
row("sqrt log log2 log10 arccos arcsin arctanh", "numpy.lib.scimath.")(lambda d: call(generic(d, d.shape())))
row("arange")(lambda d: call(generic(d, (), ["float64"]), d.choice(3, 2.5), d.choice(1, Traced(np.array(0.37)))))
row("real_if_close")(lambda d: call(Traced(generic(d, (3,)).array * d.choice(1, 1e-20))))


@row("trim_zeros")
def trim_zeros(d):
    d.values = "tied"  # A step away from zero changes the shape, so finite differences do not apply.
    shape = d.shape(1, 2)
    return call(Traced(d.plain(shape, DOUBLE) * d.plain(shape, ["bool"])), trim=d.maybe("f", "b"))


def merge_nans(function, x):
    """NumPy keeps each NaN, in an order that it does not specify."""
    values, inverse = function(x)
    return values, np.where(np.isnan(x), -1, inverse)


SPECIFIED_PARTS["numpy.unique_inverse"] = merge_nans
