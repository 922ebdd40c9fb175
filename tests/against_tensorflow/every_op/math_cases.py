"""Cases for elementwise ops, reductions, scans, segments and counting."""

import numpy as np

from tests.against_tensorflow.every_op.drawing import MEDIUM
from tests.against_tensorflow.every_op.judging import FINITE, LARGEST, NO_INFINITY, NO_NAN, case


def unary(low=-4, high=4, has_negatives=True):
    def run(op, draw):
        op(draw(low=low, high=high))
        if draw.dtype in (np.float32, np.float64) and draw.size is MEDIUM:
            # Tiny numbers show a loss of relative accuracy, and those outside the domain must give NaN.
            op(draw.plain(low=-4 if has_negatives else 0) * 10 ** draw.plain(low=-9, high=0))

    return run


def binary(low=-4, high=4):
    def run(op, draw):
        x = draw(low=low, high=high)
        op(x, draw(low=low, high=high))
        op(x, draw(draw.columns, low=low, high=high))
        if draw.rows < 100:
            op(draw(draw.rows, 1, low=low, high=high), x[:1])
            op(draw.scalar(2), x)

    return run


case("Neg Floor Ceil Rint IsFinite IsInf IsNan LogicalNot Invert PopulationCount Conj Relu")(unary())
case("Relu6", huge=True)(unary(-8, 8))
case("Round", dtypes="float32 float64 float16 bfloat16")(unary())
case("Abs Sign Square Reciprocal Inv", ulps=4, dtypes="float32 float64 float16 bfloat16 complex64")(unary())
# Eigen's vectorised functions are good to a few units in the last place, and so are NumPy's.
case("Exp Tanh", ulps=8, huge=True)(unary())
# Near a complex pole, the denominator loses digits.
case("Sigmoid", ulps=32, huge=True)(unary(-3, 3))
case("Expm1 Sin Cos Tan Atan Sinh Cosh Asinh Softplus", ulps=8)(unary())
case("Erf", ulps=8, special=NO_INFINITY)(unary())
case("Softsign", ulps=2, special=NO_INFINITY)(unary())
case("Sqrt Rsqrt", ulps=4)(unary(0.01, 50))
case("Log Log1p Acosh", ulps=8, floor=0.5)(unary(0.01, 50))
case("Asin Acos Atanh Erfinv", ulps=8, floor=0.5)(unary(-0.99, 0.99))
case("Ndtri", ulps=8, floor=0.5)(unary(0.001, 0.999))
case("Elu Selu", ulps=4, floor=1, single=True)(unary())
# The slope of the tail magnifies the rounding of x squared.
case("Erfc", ulps=32)(unary())
case("Lgamma Digamma", ulps=16, floor=1)(unary(0.05, 20))
case("BesselI0 BesselI1 BesselI0e BesselI1e", ulps=16, special=NO_INFINITY)(unary(-12, 12))
case("BesselJ0 BesselJ1 Dawsn FresnelCos FresnelSin", ulps=16, floor=1, special=NO_INFINITY)(unary(-9, 9))
case("BesselK0 BesselK1 BesselK0e BesselK1e", ulps=16, special=(np.nan, 0.0))(unary(0.05, 12, has_negatives=False))
case("BesselY0 BesselY1 Expint Spence", ulps=16, floor=1, special=(np.nan, 1.0))(unary(0.05, 12, has_negatives=False))

case("AddV2 Maximum Less", huge=True)(binary())
case("Add Sub Minimum LessEqual Greater GreaterEqual Equal NotEqual LogicalAnd LogicalOr NextAfter")(binary())
case("BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift")(binary(-70, 70))
case("Mul MulNoNan SquaredDifference DivNoNan Xdivy Atan2", ulps=4)(binary())
case("Xlogy Xlog1py", ulps=8, floor=1)(binary(0.01, 9))
# An error in the logarithm of the base is multiplied by the exponent.
case("Pow", ulps=32)(binary(0, 4))
# TensorFlow sums series and continued fractions in the dtype itself, and subtracts large logarithms.
case("Igamma Igammac IgammaGradA", ulps=128, floor=1, special=(np.nan,))(lambda op, draw: op(*positive(draw, 2)))


def positive(draw, count):
    return [draw(draw.rows // 3 + 1, draw.columns, low=0.5, high=6) for _ in range(count)]


@case("Betainc", ulps=64, floor=1, special=FINITE)
def betainc(op, draw):
    a, b = positive(draw, 2)
    op(a, b, draw(*a.shape, low=0, high=1))


@case("Zeta Polygamma", ulps=32, special=(np.nan,))
def zeta(op, draw):
    (x,) = positive(draw, 1)
    op(draw.indices(4, *x.shape).astype(draw.dtype) + 2, x)


def divide(op, draw):
    x, y = draw(low=-90, high=90), draw()
    if draw.dtype.kind in "iu":
        y[y == 0] = 3
    op(x, y)
    op(x, draw.scalar(4))


case("Div RealDiv", ulps=4)(divide)
case("FloorMod TruncateMod Mod FloorDiv TruncateDiv")(divide)


@case("ReciprocalGrad InvGrad SqrtGrad RsqrtGrad", ulps=8)
def backpropagate_power(op, draw):
    # TensorFlow lets a zero cotangent hide an infinite slope.
    cotangent = draw()
    cotangent[cotangent == 0] = 1
    op(draw(), cotangent)


@case("SigmoidGrad TanhGrad SoftplusGrad SoftsignGrad", ulps=8, floor=4)
@case("EluGrad SeluGrad", ulps=4, floor=4, single=True)
@case("ReluGrad Relu6Grad LeakyReluGrad", ulps=1, special=FINITE)
def backpropagate(op, draw):
    op(draw(), draw(low=-7, high=7))


@case("LeakyRelu", ulps=1)
def leaky_relu(op, draw):
    for alpha in (0.2, 1.5, -0.5):
        op(draw(), alpha=alpha)


@case("ApproximateEqual", dtypes="float32 float64 complex64")
def approximate_equal(op, draw):
    op(draw(), draw(), tolerance=0.5)


@case("AddN AccumulateNV2", ulps=4, floor=4)
def add_n(op, draw):
    if op.name == "AddN":
        op([draw(), draw(), draw()])
    else:
        op([draw(), draw(), draw()], (draw.rows, draw.columns), in_graph=True)


@case("Cast", dtypes="float32 float64 float16 bfloat16 int32 int64 uint8 bool complex64", special=(0.0, -0.0))
def cast(op, draw):
    x = draw(low=0, high=100)
    for target in ("float32", "float16", "bfloat16", "int32", "uint8", "bool", "complex128"):
        op(x, target)


@case("Complex", dtypes="float32 float64")
def make_complex(op, draw):
    op(draw(), draw(), Tout=np.result_type(draw.dtype, np.complex64))


@case("Real Imag Angle ComplexAbs", ulps=4, dtypes="complex64 complex128")
def take_complex_apart(op, draw):
    op(draw(), Tout=np.finfo(draw.dtype).dtype)


@case("Bucketize")
def bucketize(op, draw):
    op(draw(), [-2.0, 0.0, 0.0, 0.5, 3.0])


@case("Select SelectV2")
def select(op, draw):
    op(draw.plain(dtype=bool), draw(), draw())
    op(draw.plain(draw.rows if op.name == "Select" else draw.columns, dtype=bool), draw(), draw())


@case("ClipByValue", dtypes="float32 float64 float16 bfloat16 int32 int64 uint8")
def clip(op, draw):
    op(draw(), draw.scalar(1), draw.scalar(3))
    op(draw(), draw.plain(low=-4, high=1), draw.plain(low=1, high=4))


def reduction(low=-4, high=4):
    def run(op, draw):
        x = draw(low=low, high=high)
        op(x, 0)
        op(x, -1, keep_dims=True)
        op(x, [0, 1])
        op(x.reshape(draw.rows, draw.columns // 2, 2), [0, 2])
        op(x.reshape(draw.rows * draw.columns // 2, 2), 1)

    return run


# The rounding errors of n terms add up to about the square root of n. Terms of one sign keep the bound relative.
case("Sum Mean", ulps=64, huge=True)(reduction(0, 1))
case("EuclideanNorm", ulps=64, huge=True, dtypes="float32 float64 int32 complex64 float16 bfloat16")(reduction(0, 1))
case("Max Min", huge=True)(reduction())
case("All Any")(reduction())


@case("Prod", ulps=64)
def multiply_along(op, draw):
    for axis in (0, 1):
        op(factors(draw), axis)


def factors(draw, *shape):
    """Numbers whose long products neither overflow nor vanish."""
    if draw.dtype.kind in "iu":
        return draw(*shape) | 1
    return 1 + draw(*shape) / draw.scalar(64)


@case("ArgMax ArgMin", special=NO_NAN, huge=True)
def find_extreme(op, draw):
    op(draw(), 1)
    op(draw(), 0, output_type="int32")


@case("Cumsum", ulps=32, floor=LARGEST)
@case("Cumprod", ulps=64)
@case("CumulativeLogsumexp", ulps=32, floor=1, special=(-np.inf, *FINITE))
def scan(op, draw):
    x = factors(draw) if op.name == "Cumprod" else draw()
    op(x, 0, reverse=True)
    op(x, 1, exclusive=True)
    op(x, 0)
    if op.name == "Cumsum":
        op(x.reshape(-1)[:9001], 0)


def make_segment_data(op, draw, width):
    shape = (draw.rows * 4, *width)
    return factors(draw, *shape) if "Prod" in op.name else draw(*shape)


def list_widths(draw):
    return [(draw.columns // 4 + 1,), (2,), ()]


@case("SegmentSum SegmentMean SegmentProd", ulps=8, floor=LARGEST)
@case("SegmentMax SegmentMin", special=FINITE)
def reduce_segments(op, draw):
    for width, count in zip(list_widths(draw), (draw.rows, draw.rows // 8 + 1, draw.rows * 4), strict=True):
        op(make_segment_data(op, draw, width), np.sort(draw.indices(count, draw.rows * 4)))


@case("UnsortedSegmentSum UnsortedSegmentProd", ulps=8, floor=LARGEST)
@case("UnsortedSegmentMax UnsortedSegmentMin", special=FINITE)
def reduce_unsorted_segments(op, draw):
    for width, count in zip(list_widths(draw), (draw.rows, draw.rows // 8 + 1, draw.rows * 4), strict=True):
        op(make_segment_data(op, draw, width), draw.indices(count + 1, draw.rows * 4) - 1, count + 1)
    if op.name == "UnsortedSegmentSum":
        op(draw(), draw.indices(draw.rows * 8, draw.rows, draw.columns), draw.rows * 8)


@case("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN", ulps=8, floor=LARGEST)
@case("SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments", ulps=8, floor=LARGEST)
@case("SparseSegmentSqrtNWithNumSegments", ulps=8, floor=LARGEST)
@case("SparseSegmentSumGrad SparseSegmentMeanGrad SparseSegmentSqrtNGrad", ulps=8, floor=LARGEST, empty=False)
def reduce_sparse_segments(op, draw):
    indices, segments = draw.indices(draw.rows, draw.rows * 3), np.sort(draw.indices(draw.rows, draw.rows * 3))
    count = [draw.rows + 1] if op.takes("num_segments") or op.takes("output_dim0") else []
    op(draw(), indices, segments, *count)


@case("Bincount DenseBincount", ulps=8, floor=LARGEST, dtypes="float32 float64 int32 int64")
def count_bins(op, draw):
    count = draw.rows * draw.columns
    bins = draw.indices(count // 8 + 2, count)
    op(bins, count // 8 + 1, draw(count))
    op(bins, count // 8 + 1, draw(0))
    if op.name == "DenseBincount":
        for is_binary in (False, True):
            op(draw.indices(9, draw.rows, draw.columns), 9, draw(0), binary_output=is_binary)


@case("HistogramFixedWidth", special=FINITE, ulps=1)
def histogram(op, draw):
    op(draw(), np.array([-2, 2], draw.dtype), 8)


@case("Range", ulps=2, floor=LARGEST, dtypes="float32 float64 int32 int64")
def count_up(op, draw):
    op(draw.scalar(2), draw.scalar(2 + draw.rows * draw.columns), draw.scalar(1.25))
    op(draw.scalar(draw.rows), draw.scalar(0), draw.scalar(-3))


@case("LinSpace", ulps=2, floor=LARGEST, dtypes="float32 float64")
def space_evenly(op, draw):
    op(draw.scalar(-1.5), draw.scalar(7), draw.rows * draw.columns)
