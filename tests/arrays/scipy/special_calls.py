"""Random calls of the traced functions of `scipy.special`."""

import functools

import numpy as np

from tests.arrays.numpy_calls import REAL, Traced, call, pair, row, shaped

special = functools.partial(row, prefix="scipy.special.")

special(
    "dawsn digamma erf erfc erfinv expit expm1 gammaln i0e i1e j0 j1 log1p log_expit logit ndtr ndtri",
)(lambda d: call(d.widely().array()))
special("xlog1py xlogy")(lambda d: call(*pair(d)))


@special("i0 i1")
def modified_bessel(d):
    x = d.widely().array()
    if x.array.dtype.kind == "f":  # In this band SciPy overflows early, and the ops give the true value.
        np.copyto(x.array, 700, where=(abs(x.array) > 709) & (abs(x.array) < 715))
    return call(x)


def between(d, low, high, shape, traced=True):
    """Floats in a range where the function is defined and smooth."""
    array = np.asarray(d.generator.uniform(low, high, shape), "float32" if d.usual_dtype == "float32" else "float64")
    return Traced(array) if traced else array


def within(*ranges, fixed=0, whole=False):
    """A row with one operand in each range. The first `fixed` of them, which may be `whole`, are never traced."""

    def draw_call(d):
        shape = d.shape(0, 2)
        shapes = [*(d.choice((), shape, shape[1:]) for _ in ranges[1:]), shape]
        operands = [
            between(d, *limits, each, traced=place >= fixed and (place == len(ranges) - 1 or d.chance(0.8)))
            for place, (limits, each) in enumerate(zip(ranges, shapes, strict=True))
        ]
        return call(*(x.astype(int) if whole and place < fixed else x for place, x in enumerate(operands)))

    return draw_call


POSITIVE, PROBABILITY, ANY = (0.5, 5), (0.05, 0.95), (-3, 3)

special("""
    airy cbrt cosm1 ellipe ellipk entr erfcinv erfcx erfi exp10 exp2 expi exprel fresnel gammasgn k0 k0e k1 k1e log_ndtr
    loggamma rgamma sici softplus spence wofz y0 y1
""")(lambda d: d.choice(call(d.array()), within((0.1, 0.9))(d)))
special("factorial")(lambda d: d.choice(call(d.array(None, ["float64"])), call(d.array((3,), ["int64"]))))
special("gamma exp1")(lambda d: d.choice(call(d.array(None, REAL)), within(POSITIVE)(d)))
special("rel_entr kl_div beta betaln poch boxcox boxcox1p gammainc gammaincc")(
    lambda d: call(*pair(d, REAL)) if d.values == "tied" else within(POSITIVE, POSITIVE)(d)
)
special("huber pseudo_huber")(
    lambda d: call(*pair(d.finite(), REAL)) if d.values != "generic" else within(POSITIVE, ANY)(d)
)
special("binom comb perm")(lambda d: call(*pair(d, ["float64"])) if d.values == "tied" else within((5, 9), POSITIVE)(d))
special("inv_boxcox inv_boxcox1p")(within((-0.6, 0.6), (-1, 1)))
special("gammaincinv gammainccinv stdtrit")(within((1, 5), PROBABILITY))
special("betainc betaincc betaincinv")(within((1, 5), (1, 5), PROBABILITY))
special("stdtr")(within(POSITIVE, ANY))
special("voigt_profile")(within(ANY, POSITIVE, POSITIVE))
special("jv jve jn yv yve iv kv ive kve")(within(ANY, (1, 6)))
special("yn kn polygamma")(within((0, 4), POSITIVE, fixed=1, whole=True))
special("expn")(within((0, 4), POSITIVE, fixed=1, whole=True))
special("eval_chebyt eval_hermite eval_hermitenorm eval_laguerre eval_legendre")(
    within((0, 6), (-1.2, 1.2), fixed=1, whole=True)
)
special("hankel1 hankel2 h1vp h2vp")(within(ANY, (1, 6), fixed=1))
special("zeta")(within((1.5, 4), POSITIVE, fixed=1))
special("hyp1f1")(within(POSITIVE, POSITIVE, ANY, fixed=2))
special("hyp2f1")(within(POSITIVE, POSITIVE, POSITIVE, (-0.5, 0.5), fixed=3))
special("jvp yvp ivp kvp")(lambda d: call(*within(ANY, (1, 6))(d)[0], n=d.maybe(0, 1, 2, 3, -1)))
special("spherical_jn spherical_yn spherical_in spherical_kn")(
    lambda d: call(d.integer(0, 3), Traced(d.generator.uniform(1, 5, d.shape())), derivative=d.flag())
)
special("lambertw")(
    lambda d: call(d.choice(between(d, *POSITIVE, d.shape()), d.array(None, ["complex128"])), k=d.maybe(0, -1, 2))
)
special("multigammaln")(lambda d: call(between(d, d.choice(0, 2, 2), 5, d.shape()), d.choice(1, 2, 3, 4, 1.5)))
special("softmax log_softmax")(shaped()(lambda d, x, s: call(x, axis=d.any_axes(s))))


@special("logsumexp")
def logsumexp(d):
    shape = tuple(size or 1 for size in d.shape()) if d.chance(0.9) else (0,)  # SciPy trips over other empty arrays.
    dtypes = ["float64", "float64", "float32", "int64", *["complex128"] * (d.values == "generic")]
    weights = d.maybe(d.operand(d.like(shape), dtypes), between(d, *POSITIVE, shape))
    a, axis = d.array(shape, dtypes), d.any_axes(shape)
    if shape == (0,) and axis == ():  # SciPy makes one element out of none here.
        axis = None
    return call(a, axis=axis, b=weights, keepdims=d.flag(), return_sign=d.flag())
