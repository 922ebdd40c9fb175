"""All that a published package may use of a later Opwright.

Nothing listed here may go or change its meaning. A release that adds to the lists raises `FORMAT`, so that earlier
runtimes refuse its packages at import.
"""

import ast
import contextlib
import inspect
import operator
import re
from pathlib import Path

import pytest

import opwright
from opwright import runtime as rt
from opwright.core.generated_format import FORMAT
from opwright_gen.resources import TEMPLATES
from opwright_ops import raw

ROOT = Path(__file__).parents[2]
STANDARD_OPS = Path(__file__).with_name("standard_ops.txt")

# Each function is given as its fullest call: generated code passes `_` by position, and the names by keyword.
CONTRACT = {
    "a package": """
        require_format(_, _)  require_version(_, _)  lazy_exports(_, _)  LazyModule(_, _)  declare_numpy(_, _)
        implements(_, _)  deprecated(_, _)
    """,
    "records": """
        Op(name, category, location, inputs, outputs, attrs, traits, kernel, decomposition, requires, domain, shape,
           gradient, batching, tracing, examples, samples, result_type, externals, traced_functions, tensorflow_name)
        Op.call  Argument(_, _, length, parameter, static, optional, path, saved, constant)
        Attr(_, _, default, allowed, minimum, parameter, inferred)  Requirement(_, _)  Condition(_, _, inputs, bounds)
        Example(_, _, doctest)  Rule(_, _, reads, stub, joint, covers, reads_outputs)
        HandWritten(_)  ByDecomposition()
        missing_gradient(_, _, _, _)  numpy_function(_)
    """,
    "annotations": "Array  DTypeLike  Gradient  Handle  NumericOperand  Operand  ShapeLike",
    "literals": "array(_, _)  complex_number(_, _)  inf  nan",
    "the built-ins of formulas": """
        as_dtype(_)  real_dtype(_)  complex_dtype(_)  among(_, _)  contents(_)
        shapes.value_of(_)  shapes.flat(_)  shapes.product(_)  shapes.ceil(_)  shapes.floor(_)  shapes.Holding(_, _)
        shapes.broadcast(*_)  shapes.broadcasts(*_)  shapes.merge(*_)  shapes.maximum(*_)  shapes.minimum(*_)
        formulas.shape(_)  formulas.rank(_)  formulas.size(_)  formulas.broadcast(*_)  formulas.value(_)
        formulas.conj(_)  formulas.real(_)  formulas.absolute(_)  formulas.maximum(*_)  formulas.minimum(*_)
        formulas.total(_, _)  formulas.unbroadcast(_, _)  formulas.shifted(_)  formulas.used(_, _)
        formulas.like(_, _)  formulas.fitted(_, _)  formulas.fitted_floats(_, _)  formulas.dispatched(_)
        formulas.Indexable(_)  formulas.cast_results(_, _)  formulas.project(_, _)  formulas.stop_gradients(_, _)
    """,
}
LISTED = {
    name: re.findall(r"[*\w]+", call) if call else None
    for name, call in re.findall(r"([\w.]+)(\([^)]*\))?", " ".join(CONTRACT.values()))
}
# The modules of a target also import its adapter, of which they use `call(op, *arguments)` and `implements(_, _)`.
IMPORTS = (
    "from opwright import runtime as rt",
    "from opwright.runtime import formulas as _fx",
    "from opwright.frameworks.torch import ADAPTER as _adapter",
    "from opwright.frameworks.jax import ADAPTER as _adapter",
)
USE = re.compile(r"\b(?:rt\.(?:shapes\.)?|_fx\.)\w+")


def as_listed(use):
    return use.removeprefix("rt.").replace("_fx.", "formulas.")


@pytest.mark.parametrize("name", LISTED)
def test_the_runtime_still_has_each_listed_name(name):
    value, arguments = operator.attrgetter(name)(rt), LISTED[name]
    if arguments is None:
        return
    positional = [None] * (arguments.count("_") + 3 * arguments.count("*_"))
    keywords = dict.fromkeys(set(arguments) - {"_", "*_"})
    assert callable(value)
    with contextlib.suppress(ValueError):  # A built-in may have no signature.
        inspect.signature(value).bind(*positional, **keywords)


def test_the_runtime_exports_nothing_else():
    assert set(rt.__all__) == {name.partition(".")[0] for name in LISTED}


def test_the_generator_spells_no_other_name():
    """This reaches the spellings that none of our own definitions happens to need."""
    paths = [*(ROOT / "generator").rglob("*.py"), *TEMPLATES.glob("*.jinja")]
    spelt = {as_listed(use) for path in paths for use in USE.findall(path.read_text("utf-8"))}
    assert "formulas.fitted" in spelt
    assert spelt - LISTED.keys() == set()


def find_unlisted_uses(path, is_tied):
    """A package that is tied to one version may also use internal modules, and any member of `formulas`."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        match node:
            case ast.Import() | ast.ImportFrom() if "opwright" in (line := ast.unparse(node)):
                if line not in IMPORTS:
                    yield line
            case ast.Attribute(value=ast.Name(id="_adapter"), attr=method):
                yield from {method} - {"call", "implements"}
            case ast.Attribute(value=ast.Name(id=record), attr=field) if record.isupper():
                yield from {f"Op.{field}"} - LISTED.keys()
            case ast.Attribute(value=ast.Name(id="rt" | "_fx") | ast.Attribute(attr="shapes")):
                use = ast.unparse(node)
                if use != "rt.shapes" and USE.fullmatch(use) and not (is_tied and use.startswith("_fx.")):
                    yield from {as_listed(use)} - LISTED.keys()
            case ast.Call(func=ast.Attribute(attr="LazyModule"), args=[ast.Constant(value=module), *_]):
                if module.startswith("opwright") and module != "opwright_ops.raw" and not is_tied:
                    yield module
            case ast.Call(func=ast.Attribute()) if (
                listed := LISTED.get(as_listed(ast.unparse(node.func)))
            ) is not None:
                has_too_many = len(node.args) > listed.count("_") and "*_" not in listed
                if has_too_many or any(keyword.arg not in listed for keyword in node.keywords):
                    yield ast.unparse(node)


@pytest.mark.parametrize("package", ["generated/opwright_ops", "examples/dsp/dsp", "tests/generator/golden/signatures"])
def test_generated_code_uses_nothing_else(package):
    is_tied = "require_version" in (ROOT / package / "__init__.py").read_text("utf-8")
    assert is_tied == (package == "generated/opwright_ops")
    assert [use for path in (ROOT / package).rglob("*.py") for use in find_unlisted_uses(path, is_tied)] == []


@pytest.mark.parametrize(
    "code",
    [
        "rt.dispatch",
        "rt.shapes.is_known(x)",
        "_fx.filled(x, y)",
        "MUL.bindings",
        "_adapter.evaluate",
        "rt.Rule(f, g, colour=1)",
        "rt.array(x, dtype, 1)",
        "from opwright.core import op",
        "rt.LazyModule('opwright.kernels.shared.axes')",
    ],
)
def test_an_unlisted_use_is_found(tmp_path, code):
    (tmp_path / "a.py").write_text(code, "utf-8")
    assert list(find_unlisted_uses(tmp_path / "a.py", is_tied=False))


def describe_standard_ops():
    """By name, what a formula that calls the op relies on: its parameters with their defaults, and its outputs."""
    described = {}
    for name in raw.__all__:
        function = getattr(raw, name)
        words = []
        for item in inspect.signature(function).parameters.values():
            if item.name not in ("name", "device"):
                default = "" if item.default is item.empty else "=" + re.sub(r"\s", "", repr(item.default))
                words.append("*" * (item.kind is item.KEYWORD_ONLY) + item.name + default)
        described[name] = (words, [output.keyword for output in function.op.outputs])
    return described


def read_standard_ops():
    """The version and the format of the last release, and its standard ops."""
    heading, *lines = STANDARD_OPS.read_text("utf-8").splitlines()
    version, generated_format = heading.split()
    rows = [(left.split(), right.split()) for left, _, right in (line.partition(" ->") for line in lines)]
    return version, int(generated_format), {name: (words, outputs) for (name, *words), outputs in rows}


def test_formulas_can_call_the_standard_ops_as_they_could_in_the_last_release():
    present, (_, _, released) = describe_standard_ops(), read_standard_ops()
    assert len(released) > 500
    for name, (words, outputs) in released.items():
        assert (present[name][0][: len(words)], present[name][1]) == (words, outputs), name
        assert all("=" in added for added in present[name][0][len(words) :]), name


def test_a_release_that_adds_to_the_standard_ops_has_a_new_format():
    version, generated_format, released = read_standard_ops()
    assert opwright.__version__ == version or generated_format < FORMAT or describe_standard_ops() == released


if __name__ == "__main__":  # Each release runs this as its last step.
    rows = [" ".join([name, *words, "->", *outputs]) for name, (words, outputs) in describe_standard_ops().items()]
    STANDARD_OPS.write_text("\n".join([f"{opwright.__version__} {FORMAT}", *sorted(rows), ""]), "utf-8")
