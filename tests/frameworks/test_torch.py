"""The PyTorch adapter, on the standard library."""

import importlib.util
import os
import subprocess
import sys

import numpy as np
import pytest

import opwright as ow
import opwright_ops

torch = pytest.importorskip("torch")
ops = pytest.importorskip("opwright_ops.torch")
func, forward_ad = torch.func, torch.autograd.forward_ad

pytestmark = pytest.mark.usefixtures("fresh_compiler")
# `tanh` reduces to primitives, and `bessel_j0` runs its kernel.
BOTH_ROUTES = pytest.mark.parametrize("name", ["tanh", "bessel_j0"])
X = np.array([0.3, -0.7, 1.2])


class Model(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def export(function, x, **options):
    return torch.export.export(Model(function), (x,), **options)


def compile_whole(function, **options):
    return torch.compile(function, fullgraph=True, backend="aot_eager", **options)


def assert_close(found, expected):
    np.testing.assert_allclose(found.detach().numpy(), expected, rtol=1e-9, atol=1e-12, strict=True)


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_the_two_routes_are_what_the_tests_take_them_for():
    assert "opwright" not in export(ops.tanh, torch.tensor(X)).graph_module.code
    assert "opwright.call" in export(ops.bessel_j0, torch.tensor(X)).graph_module.code


def test_python_numbers_and_numpy_arrays_follow_the_numpy_function():
    x = torch.tensor(X, dtype=torch.float32)
    assert ops.mul(x, 0.1).dtype == torch.float32
    assert ops.mul(X, X).dtype == torch.float64
    assert ops.div(x, -0.0)[0] == -np.inf
    assert ops.div(x, 0.0)[0] == np.inf
    with pytest.raises(ow.OpTypeError, match="Mul: `x` is float32 but `y` is float64"):
        ops.mul(x, x.double())
    with pytest.raises(ow.OpTypeError, match="cannot become int64"):
        ops.mul(x.long(), 0.5)


def test_static_inputs_and_attrs():
    x = torch.arange(6.0)
    assert ops.reshape(x, torch.Size([2, 3])).shape == (2, 3)
    assert [ops.reshape(x, torch.tensor(shape)).shape for shape in ([2, 3], [3, 2])] == [(2, 3), (3, 2)]
    assert ops.cast(x, torch.bfloat16).dtype == ops.cast(x, "bfloat16").dtype == torch.bfloat16
    with pytest.raises(ow.OpTypeError, match="`shape` is static"):
        func.vmap(lambda shape: ops.reshape(x, shape))(torch.tensor([[2, 3], [3, 2]]))
    with pytest.raises(ow.OpTypeError, match=r"`alpha` is static.*derivative"):
        ops.leaky_relu(x, alpha=torch.tensor(0.1, requires_grad=True))


def test_several_outputs_are_the_same_named_tuple():
    result = compile_whole(lambda x: ops.top_kv2(x, 2))(torch.tensor(X))
    assert type(result) is type(opwright_ops.top_kv2(X, 2))
    assert result.indices.tolist() == [2, 0]


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_conditions_are_checked(device):
    with pytest.raises(ow.OpValueError, match="MatMul"):
        ops.mat_mul(torch.ones(2, 3, device=device), torch.ones(2, 3, device=device))


def test_a_bad_index_gives_nan_and_a_kernels_error_keeps_its_message():
    assert ops.gather_v2(torch.tensor(X), torch.tensor([1, 3]), 0).isnan().tolist() == [False, True]
    with pytest.raises(ow.OpError, match="MatrixInverse"):
        compile_whole(ops.matrix_inverse)(torch.zeros(2, 2))


@pytest.mark.parametrize(
    "function",
    [ops.identity, ops.stop_gradient, ops.neg, lambda x: ops.broadcast_to(x, (2, 3)), ow.to_torch(lambda x: x)],
)
def test_a_result_may_be_written_to(function):
    x = torch.tensor(X, requires_grad=True)
    function(x).mul_(2).sum().backward()
    assert_close(x, X)


def test_a_kernel_is_given_the_tensors_own_memory_and_cannot_hand_it_back(borrowed):
    seen = []
    ow.register_kernel(borrowed(opwright_ops.bessel_j0))(lambda x: seen.append(x) or x)
    x = torch.tensor(X)
    y = ops.bessel_j0(x)
    assert np.shares_memory(seen[0], x.numpy())
    assert not np.shares_memory(y.numpy(), x.numpy())
    ow.register_kernel(opwright_ops.bessel_j0)(np.negative)
    assert_close(ops.bessel_j0(x), -X)


def test_lazy_and_narrow_tensors_reach_a_kernel():
    z = torch.tensor([[1 + 2j, 3j], [2, 1 - 1j]], dtype=torch.complex128)
    assert_close(ops.matrix_inverse(z.mH), np.linalg.inv(z.numpy().conj().T))
    assert ops.top_kv2(torch.tensor(X).bfloat16(), 1).values.dtype == torch.bfloat16


@BOTH_ROUTES
def test_third_derivatives_in_every_order_of_modes(name):
    expected = ow.grad(ow.grad(ow.grad(getattr(opwright_ops, name))))(0.7)
    for modes in np.ndindex(2, 2, 2):
        function = getattr(ops, name)
        for mode in modes:
            function = (func.jacfwd, func.jacrev)[mode](function)
        assert_close(function(torch.tensor(0.7, dtype=torch.float64)), expected)


@BOTH_ROUTES
@pytest.mark.parametrize("strategy", ["reverse-mode", "forward-mode"])
def test_vectorized_jacobians_of_plain_autograd(name, strategy):
    found = torch.autograd.functional.jacobian(getattr(ops, name), torch.tensor(X), vectorize=True, strategy=strategy)
    assert_close(found, ow.jacobian(getattr(opwright_ops, name))(X))


@BOTH_ROUTES
def test_transforms_inside_compiled_code(name):
    function = getattr(ops, name)
    found = compile_whole(func.vmap(func.grad(lambda x: function(x))))(torch.tensor(X))
    assert_close(found, ow.vmap(ow.grad(getattr(opwright_ops, name)))(X))


@BOTH_ROUTES
def test_export_with_a_dynamic_size(name):
    program = export(getattr(ops, name), torch.ones(4, 3).double(), dynamic_shapes=[{0: torch.export.Dim("rows")}])
    x = np.tile(X, (9, 1))
    assert_close(program.module()(torch.tensor(x)), getattr(opwright_ops, name)(x))


def test_an_exported_program_keeps_a_surrogate_gradient():
    program = export(lambda x: x * ops.stop_gradient(x), torch.tensor(X)).module()
    assert_close(func.grad(lambda x: program(x).sum())(torch.tensor(X)), X)


def test_an_exported_program_has_every_transform():
    program, plain = export(ops.bessel_j0, torch.tensor(X)).module(), opwright_ops.bessel_j0
    assert_close(func.jacfwd(func.jacfwd(program))(torch.tensor(X)), ow.jacobian(ow.jacobian(plain))(X))
    assert_close(func.vmap(program)(torch.tensor(X[None])), plain(X[None]))


def test_a_saved_program_runs_in_another_process(tmp_path):
    path = str(tmp_path / "program.pt2")
    torch.export.save(export(lambda x: ops.top_kv2(ops.bessel_j0(x), 1).values, torch.tensor(X)), path)
    code = (
        f"import torch, opwright_ops.torch; print(torch.export.load({path!r}).module()(torch.zeros(3).double()).item())"
    )
    assert run_python(code) == "1.0\n"


def test_a_missing_gradient_is_an_error_in_both_modes():
    for mode in (func.jacrev, func.jacfwd):
        with pytest.raises(ow.OpError, match="PreventGradient"):
            mode(ops.prevent_gradient)(torch.tensor(X))


def test_a_registered_gradient_is_used(borrowed):
    x = torch.tensor(X)
    func.jacrev(ops.tanh)(x)
    ow.register_gradient(borrowed(opwright_ops.tanh))(lambda grad: {"x": 2 * grad})
    assert_close(func.jacfwd(ops.tanh)(x), 2 * np.eye(3))
    assert_close(func.jacrev(ops.tanh)(x), 2 * np.eye(3))


def test_a_registered_kernel_serves_its_device(borrowed):
    from torch._subclasses import FakeTensorMode

    seen = []
    ow.register_kernel(borrowed(opwright_ops.bessel_j0), device="meta")(lambda x: seen.append(x) or x.cos())
    x = torch.ones(3, device="meta", requires_grad=True)
    assert torch.autograd.grad(ops.bessel_j0(x).sum(), x)[0].is_meta
    assert [tensor.device.type for tensor in seen] == ["meta"]
    assert_close(ops.bessel_j0(torch.tensor(X)), opwright_ops.bessel_j0(X))

    ow.register_kernel(opwright_ops.bessel_j0, device="meta")(lambda x: x[:1])
    with pytest.raises(ow.OpValueError, match=r"returned float32\[1\] where the definition declares float32\[3\]"):
        ops.bessel_j0(x)
    with FakeTensorMode():
        assert ops.tanh(torch.empty(3, device="cuda")).device.type == "cuda"


def test_another_device_needs_a_kernel():
    from opwright.frameworks.torch import ADAPTER, kernels

    call, tensors = ADAPTER._bind(ow.op_of(ops.bessel_j0), (torch.ones(3, device="meta"), None, None))
    with pytest.raises(ow.MissingKernelError, match=r"register_kernel\(opwright_ops.bessel_j0, device='meta'\)"):
        kernels.run_on_device(call, tensors, torch.device("meta"), [])


@BOTH_ROUTES
def test_the_numpy_function_forwards(name):
    plain, x = getattr(opwright_ops, name), torch.tensor(X, requires_grad=True)
    for function in (plain, compile_whole(lambda x: plain(x))):
        assert_close(torch.autograd.grad(function(x).sum(), x)[0], ow.vmap(ow.grad(plain))(X))
    assert type(torch.compile(lambda x: plain(x), backend="eager")(X)) is np.ndarray


def test_forwarding_imports_the_target():
    code = "import torch, opwright_ops; print(opwright_ops.mul(torch.tensor(3.0), 2))"
    assert run_python(code) == "tensor(6.)\n"


def simulate(state, steps, *, damping):
    for _ in range(steps):
        state[1:] += damping["rate"] * opwright_ops.bessel_j0(state[:-1])
    return {"state": state, "energy": np.sum(state**2)}


def test_a_function_as_a_layer():
    layer, x, rate = ow.to_torch(simulate), torch.tensor(X), torch.tensor(0.1, dtype=torch.float64)

    def energy(x, rate):
        return layer(x, 2, damping={"rate": rate})["energy"]

    def plain(x, rate):
        return simulate(x + 0 * rate, 2, damping={"rate": rate})["energy"]

    assert_close(energy(x, rate), plain(X.copy(), 0.1))
    assert_close(x, X)
    assert_close(func.hessian(energy)(x, rate), ow.hessian(plain)(X, 0.1))
    assert_close(func.vmap(energy, (None, 0))(x, rate[None])[0], plain(X.copy(), 0.1))
    for dynamic in (False, True):
        torch.compiler.reset()
        loss = compile_whole(energy, dynamic=dynamic)(x, rate.requires_grad_())
        assert_close(torch.autograd.grad(loss, rate)[0], ow.grad(plain, 1)(X, 0.1))


def test_a_layer_with_control_flow_and_a_variable():
    scale = ow.Variable(2.0)

    def grow(x):
        return ow.while_loop(lambda x: np.sum(x * x) < 100, lambda x: x * scale, x)

    layer = ow.to_torch(grow)
    assert_close(func.jacrev(layer)(torch.tensor(X)), 8 * np.eye(3))
    scale.assign(3.0)
    assert_close(compile_whole(layer)(torch.tensor(X)), 9 * X)


def test_a_layer_may_not_change_state():
    count = ow.Variable(0.0)
    for function in (lambda x: (count.assign(x[0]), x)[1], lambda x: x * opwright_ops.random_uniform([3], "float64")):
        with pytest.raises(ow.TracerError, match="changes state"):
            ow.to_torch(function)(torch.tensor(X))


def test_a_loaded_model_as_a_layer(tmp_path):
    weights = ow.Variable(np.arange(6.0).reshape(3, 2) / 10)

    def predict(x):
        return {"y": np.tanh(x @ weights)}

    ow.save(predict, tmp_path / "model.pb", X[None])
    model = ow.load(tmp_path / "model.pb")
    layer, x = ow.to_torch(lambda x: {"y": model.run("output/y", {"x": x})}), torch.tensor(X[None], requires_grad=True)
    for function in (lambda x: layer(x=x)["y"], compile_whole(lambda x: layer(x=x)["y"])):
        assert_close(function(x), predict(X[None])["y"])
        assert_close(torch.autograd.grad(function(x).sum(), x)[0], ow.grad(lambda x: predict(x)["y"].sum())(X[None]))


def test_keras_trains_through_an_op():
    if not importlib.util.find_spec("keras"):
        pytest.skip("Keras is not installed")
    code = """
import keras, numpy as np, opwright_ops.torch as ops
keras.utils.set_random_seed(0)
x = np.linspace(0.5, 1.5, 32, dtype="float32")[:, None]
layers = [keras.layers.Dense(1, kernel_initializer="ones"), keras.layers.Lambda(ops.bessel_j0)]
model = keras.Sequential([keras.Input((1,)), *layers])
model.compile(keras.optimizers.Adam(0.05), "mse")
losses = model.fit(x, ops.bessel_j0(1.5 * x).numpy(), epochs=60, verbose=0).history["loss"]
print(losses[-1] < losses[0] / 20)
"""
    environment = os.environ | {"KERAS_BACKEND": "torch"}
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=False)
    assert result.stdout == "True\n", result.stderr


def test_autocast_leaves_an_ops_dtypes_alone():
    x = torch.full((2, 2), 1 + 2**-10)
    for function in (ops.mat_mul, compile_whole(ops.mat_mul)):
        with torch.autocast("cpu"):
            assert_close(function(x, x), x.numpy() @ x.numpy())


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float32", "float64", "complex128"])
def test_each_ufunc_keeps_its_meaning_at_special_values(dtype):
    import scipy.special

    from opwright.frameworks.torch.ufuncs import _UFUNCS, find_ufunc

    numbers = {"b": [0, 1], "u": [0, 1, 7, 8, 255], "i": [0, 1, -1, 7, -7, 31, 32, 2**31 - 1, -(2**31)]}
    floats = [0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 1.5, 2.5, -2.0, 1e-12, 50.0, 1e20, np.inf, -np.inf, np.nan]
    values = np.array((numbers | {"f": floats, "c": [1 + 2j, -3j, -1, 0.25 - 0.5j]})[np.dtype(dtype).kind], dtype)
    wrong = []
    for name in _UFUNCS:
        ufunc = getattr(np, name, None) or getattr(scipy.special, name)
        if function := find_ufunc(ufunc, values.dtype):
            operands = [each.ravel() for each in np.meshgrid(*[values] * ufunc.nin)]
            if name in ("floor_divide", "remainder", "fmod") and values.dtype.kind != "f":
                operands[1][operands[1] == 0] = 3  # The rules that divide guard against zero.
            found = function(*map(torch.tensor, operands)).numpy()
            with np.errstate(all="ignore"):
                expected = ufunc(*operands)
                agrees = np.isclose(found * 1.0, expected * 1.0, rtol=1e-5, atol=0, equal_nan=True)
            if found.dtype != expected.dtype or not agrees.all():
                wrong.append((name, [each[~agrees][:3] for each in (*operands, found, expected)]))
    assert not wrong, str(wrong)
