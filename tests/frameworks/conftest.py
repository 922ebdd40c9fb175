import shutil
import subprocess
import sys
import warnings

import pytest

from tests.frameworks.example_libraries import EXAMPLES


@pytest.fixture(scope="module")
def example_libraries(tmp_path_factory):
    """Makes `dsp` and `science` importable, with the C kernel compiled in a copy."""
    pytest.importorskip("numba")
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    science = shutil.copytree(EXAMPLES / "science", tmp_path_factory.mktemp("examples") / "science")
    kernels = science / "science_kernels"
    subprocess.run(["cc", "-shared", "-fPIC", kernels / "orbits.c", "-o", kernels / "libnative.so", "-lm"], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(science)
        patch.syspath_prepend(EXAMPLES / "dsp")
        yield
    for name in [name for name in sys.modules if name.startswith(("dsp", "science"))]:
        del sys.modules[name]


@pytest.fixture
def fresh_compiler():
    """Clears what `torch.compile` has cached, and hides PyTorch's warnings about its own use of deprecated code."""
    with warnings.catch_warnings():
        for category in (DeprecationWarning, FutureWarning):
            warnings.filterwarnings("ignore", category=category, module=r"torch\.|copyreg")
        sys.modules["torch"].compiler.reset()
        yield
