"""Both targets on a CUDA device. Each test skips itself where its framework finds none."""

import importlib
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

import opwright as ow
import opwright_ops as plain
from opwright.testing import ops_in, verify_op
from tests.frameworks.example_libraries import X, make_losses

if not shutil.which("nvidia-smi"):
    pytest.skip("there is no GPU", allow_module_level=True)


class Torch:
    name = "torch"

    def __init__(self, monkeypatch):
        self.xp = pytest.importorskip("torch")
        if not self.xp.cuda.is_available():
            pytest.skip("PyTorch finds no GPU")
        self.xp.compiler.reset()
        monkeypatch.setattr("opwright.testing.torch_judge._make_tensors", lambda arrays: list(map(self.put, arrays)))
        # Convolutions would otherwise round their factors to ten bits.
        monkeypatch.setattr(self.xp.backends.cudnn, "allow_tf32", False)

    def put(self, array):
        return self.xp.from_numpy(np.array(array, array.dtype.str)).cuda()

    def fetch(self, tensor):
        assert tensor.is_cuda
        return tensor.numpy(force=True)

    def value_and_grad(self, loss, x, is_compiled):
        value = (self.xp.compile(loss, fullgraph=True) if is_compiled else loss)(x.requires_grad_())
        return value, self.xp.autograd.grad(value, x)[0]


class Jax:
    name = "jax"

    def __init__(self, monkeypatch):
        self._jax = pytest.importorskip("jax")
        if self._jax.default_backend() != "gpu":
            pytest.skip("JAX finds no GPU")
        self.xp, self.put = self._jax.numpy, self._jax.device_put
        self._jax.config.update("jax_default_matmul_precision", "highest")

    def fetch(self, array):
        assert {device.platform for device in array.devices()} == {"gpu"}
        return np.asarray(array)

    def value_and_grad(self, loss, x, is_compiled):
        both = self._jax.value_and_grad(loss)
        return (self._jax.jit(both) if is_compiled else both)(x)


# Both frameworks warn of their own use of deprecated code, and of what a device could do faster.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning", "ignore::UserWarning")
compiled_or_not = pytest.mark.parametrize("is_compiled", [False, True], ids=["eager", "compiled"])


@pytest.fixture(params=[Torch, Jax], ids=["torch", "jax"])
def gpu(request, monkeypatch):
    return request.param(monkeypatch)


def assert_same_on_gpu(gpu, on_numpy, on_gpu, is_compiled):
    x = X.astype(np.float32)
    found = gpu.value_and_grad(on_gpu, gpu.put(x), is_compiled)
    for ours, expected in zip(found, ow.value_and_grad(on_numpy)(x), strict=True):
        assert_allclose(gpu.fetch(ours), expected, rtol=1e-4, atol=1e-5)


@compiled_or_not
@pytest.mark.parametrize("name", ["science.rms_norm", "science.rope"])
def test_layers_and_their_gradients_stay_on_the_device(gpu, example_libraries, name, is_compiled):
    assert_same_on_gpu(gpu, *make_losses(name, gpu.name), is_compiled)


@compiled_or_not
def test_a_registered_kernel_runs_with_the_definitions_gradient(gpu, borrowed, is_compiled):
    module = {"torch": "torch.special", "jax": "jax.scipy.special"}[gpu.name]
    special, target = importlib.import_module(module), importlib.import_module(f"opwright_ops.{gpu.name}")
    ow.register_kernel(borrowed(plain.ndtri), device="cuda")(special.ndtri)
    assert_same_on_gpu(gpu, lambda x: plain.ndtri(x * x).sum(), lambda x: target.ndtri(x * x).sum(), is_compiled)


def test_a_kernel_for_the_cpu_is_refused(gpu):
    with pytest.raises(ow.MissingKernelError, match="no kernel for device 'cuda'"):
        importlib.import_module(f"opwright_ops.{gpu.name}").digamma(gpu.put(X.astype(np.float32)))


@pytest.mark.parametrize("name", ops_in("opwright_ops"))
def test_a_standard_op_gives_numpys_results_or_asks_for_a_kernel(gpu, name):
    report = verify_op(getattr(plain.raw, name), targets=[gpu.name], numpy=False)
    assert not [failure for failure in report.failures if "no kernel for device 'cuda'" not in failure.message]


@pytest.mark.parametrize("name", ["Tanh", "MatMul", "Softmax", "GatherV2", "MaxPool", "DotProduct"])
def test_common_ops_need_no_kernel(gpu, name):
    report = verify_op(getattr(plain.raw, name), targets=[gpu.name], numpy=False)
    assert report.calls
    assert not report.failures
