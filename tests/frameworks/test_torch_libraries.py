"""Every op of the example libraries, under each of PyTorch's transforms, against Opwright's own transforms."""

import importlib
import runpy

import numpy as np
import pytest

import opwright as ow
from tests.frameworks.example_libraries import CALLS, EXAMPLES, FIRST_ORDER_ONLY, SIZED_BY_DATA, X, make_losses

torch = pytest.importorskip("torch")
func, forward_ad = torch.func, torch.autograd.forward_ad

pytestmark = [pytest.mark.usefixtures("example_libraries"), pytest.mark.usefixtures("fresh_compiler")]
BATCH = np.stack([X, 0.9 * X])


class Model(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def assert_close(found, expected):
    assert found.dtype == torch.float64
    np.testing.assert_allclose(found.detach().numpy(), expected, rtol=1e-9, atol=1e-12)


def compute_gradient(loss, array):
    x = torch.tensor(array, requires_grad=True)
    return torch.autograd.grad(loss(x), x)[0]


def compute_tangent(loss, array, direction):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(loss(forward_ad.make_dual(torch.tensor(array), torch.tensor(direction)))).tangent


def test_every_op_is_called():
    for package in ("dsp", "science"):
        functions = vars(importlib.import_module(f"{package}.torch")).items()
        called = {name for name in CALLS if name.startswith(package)}
        assert {f"{package}.{name}" for name, each in functions if hasattr(each, "op")} == called


@pytest.mark.parametrize("name", CALLS)
def test_first_derivatives(name):
    (plain, loss), x = make_losses(name, "torch"), torch.tensor(X)
    values, gradients = map(np.array, zip(*map(ow.value_and_grad(plain), BATCH), strict=True))
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert_close(loss(x), values[0])
    assert_close(compute_gradient(loss, X), gradients[0])
    assert_close(func.grad(loss)(x), gradients[0])
    assert_close(func.jacrev(loss)(x), gradients[0])
    assert_close(func.jacfwd(loss)(x), gradients[0])
    assert_close(compute_tangent(loss, X, BATCH[1]), np.vdot(gradients[0], BATCH[1]))
    if name == SIZED_BY_DATA:
        with pytest.raises(ow.OpValueError, match="ZeroCrossings: the shape of a result is not known without the data"):
            loss(x.to("meta"))
        return
    assert_close(func.vmap(loss)(torch.tensor(BATCH)), values)
    assert_close(func.vmap(func.grad(loss))(torch.tensor(BATCH)), gradients)
    assert_close(func.grad(lambda batch: func.vmap(loss)(batch).sum())(torch.tensor(BATCH)), gradients)
    meta = x.to("meta").requires_grad_()
    assert torch.autograd.grad(loss(meta), meta)[0].shape == X.shape


@pytest.mark.parametrize("name", CALLS)
def test_second_derivatives(name):
    (plain, loss), x = make_losses(name, "torch"), torch.tensor(X)
    modes = (func.jacfwd, func.jacrev)
    hessians = [outer(inner(loss)) for outer in modes for inner in modes]
    for hessian in [*hessians, lambda x: torch.autograd.functional.hessian(loss, x)]:
        if name in FIRST_ORDER_ONLY:
            with pytest.raises(ow.MissingGradientError, match=r"Kepler|SoftDtw"):
                hessian(x)
        else:
            assert_close(hessian(x), ow.hessian(plain)(X))


@pytest.mark.parametrize("name", CALLS)
def test_one_compilation_serves_every_size(name):
    plain, loss = make_losses(name, "torch")
    compiled = torch.compile(loss, fullgraph=True, dynamic=True, backend="aot_eager")
    random = np.random.default_rng(0)
    for index, shape in enumerate([(5, 6), (7, 10)]):
        x = random.uniform(-0.9, 0.9, shape)
        x[:, 0] = abs(x[:, 0])
        with torch.compiler.set_stance("fail_on_recompile" if index else "default"):
            assert_close(compute_gradient(compiled, x), ow.grad(plain)(x))


@pytest.mark.parametrize("name", CALLS)
def test_an_exported_program_keeps_its_derivatives(name):
    plain, loss = make_losses(name, "torch")
    program = torch.export.export(Model(loss), (torch.tensor(X),)).module()
    value, gradient = ow.value_and_grad(plain)(BATCH[1])
    assert_close(program(torch.tensor(BATCH[1])), value)
    assert_close(compute_gradient(program, BATCH[1]), gradient)
    assert_close(compute_tangent(program, BATCH[1], X), np.vdot(gradient, X))
    assert_close(func.jvp(program, (torch.tensor(BATCH[1]),), (torch.tensor(X),))[1], np.vdot(gradient, X))


@pytest.mark.parametrize("is_dynamic", [False, True], ids=["static", "dynamic"])
@pytest.mark.parametrize("name", ["science.rms_norm", "science.rope"])
def test_layers_are_aten_ops_alone(name, is_dynamic):
    from torch.fx.experimental.proxy_tensor import make_fx

    (plain, loss), x = make_losses(name, "torch"), np.random.default_rng(0).normal(size=(3, 8))
    shapes = [{0: torch.export.Dim("rows")}] if is_dynamic else None
    exported = torch.export.export(Model(loss), (torch.tensor(x),), dynamic_shapes=shapes).module()
    gradient = make_fx(func.grad(loss), tracing_mode="symbolic" if is_dynamic else "fake")(torch.tensor(x))
    for program in (exported, gradient):
        targets = [node.target for node in program.graph.nodes if isinstance(node.target, torch._ops.OpOverload)]
        assert {target.namespace for target in targets} == {"aten"}
    x = np.tile(x, (1 + is_dynamic, 1))
    assert_close(exported(torch.tensor(x)), plain(x))
    assert_close(gradient(torch.tensor(x)), ow.grad(plain)(x))


def test_the_example_trains_a_compiled_model():
    example = runpy.run_path(str(EXAMPLES / "science" / "fit_orbit_with_torch.py"))
    np.testing.assert_allclose(example["fit"](), example["TRUTH"], atol=0.02)
