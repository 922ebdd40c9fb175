"""`opwright.scipy` as a stand-in for `scipy`."""

import importlib
import json
import os
import pickle
import pkgutil
import subprocess
import sys

import numpy as np
import pytest
import scipy

import opwright as ow
import opwright.scipy
from opwright.scipy import optimize, special, stats

PUBLIC_MODULES = [
    module.name.removeprefix("opwright.")
    for module in pkgutil.walk_packages(opwright.scipy.__path__, "opwright.scipy.")
    if "._" not in module.name
]


def test_every_subpackage_is_there():
    assert {f"scipy.{name}" for name in scipy.submodules} <= set(PUBLIC_MODULES)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ["scipy", *PUBLIC_MODULES])
def test_every_public_name_is_scipys_own_unless_it_is_traced(name):
    ours, theirs = importlib.import_module(f"opwright.{name}"), importlib.import_module(name)
    traced = {each.rpartition(".")[2] for each in ow.traceable_numpy_functions()}
    assert dir(ours) == dir(theirs)
    assert ours.__all__ == getattr(theirs, "__all__", ours.__all__)
    for attribute in ours.__all__:
        if f"{name}.{attribute}" in PUBLIC_MODULES:
            assert getattr(ours, attribute).__name__ == f"opwright.{name}.{attribute}"
        elif attribute not in traced | {"psi"}:  # That is another name for `digamma`.
            assert getattr(ours, attribute) is getattr(theirs, attribute)


def test_a_subpackage_is_imported_on_first_use():
    program = """if True:
        import sys, opwright.scipy
        assert "scipy.linalg" not in sys.modules
        opwright.scipy.linalg.solve
        assert "scipy.linalg" in sys.modules and "scipy.stats" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_traced_function_looks_like_scipys_and_leaves_that_alone():
    assert special.softmax.__doc__ == scipy.special.softmax.__doc__
    assert special.softmax.__wrapped__ is scipy.special.softmax
    assert pickle.loads(pickle.dumps(special.softmax)) is special.softmax
    assert type(special.softmax([1.0, 2.0])) is np.ndarray


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (scipy.special.softmax, "special.softmax cannot take a traced value; import it from opwright.scipy"),
        (scipy.stats.norm.logpdf, "stats.norm.logpdf cannot take a traced value; import it from opwright.scipy"),
        (scipy.stats.norm(1, 2).cdf, "stats.norm.cdf cannot take a traced value; import it from opwright.scipy"),
        (stats.levy.pdf, "scipy.stats.levy.pdf is not traced"),
        (stats.iqr, "scipy.stats.iqr is not traced"),
        (lambda x: special.gamma(x * 1j), "only for real numbers"),
        (lambda x: special.jv(1, x * 1j), "only for real numbers"),
        (optimize.rosen, "scipy.optimize.rosen is not traced.*custom_gradient"),
        (lambda x: scipy.linalg.polar(x[None]), "scipy.linalg.polar is not traced"),
        (lambda x: special.struve(1, x), "scipy.special.struve is not traced.*custom_gradient"),
    ],
)
def test_a_function_that_cannot_take_a_tracer_says_what_to_do(function, message):
    with pytest.raises(ow.TracerError, match=message):
        ow.vjp(function, np.ones(2))


def test_a_ufunc_takes_a_list_of_traced_values():
    assert ow.grad(lambda x: special.expit([x, 3 * x]).sum())(0.0) == 1
    assert pickle.loads(pickle.dumps(special.psi))(1.0) == scipy.special.psi(1.0)


def test_a_new_array_can_be_filled_inside_a_transform():
    def total(x):
        weights = special.softmax(np.zeros(2))
        weights[0] *= x
        return weights.sum()

    assert ow.grad(total)(1.0) == 0.5


def test_distributions_trace_with_scipys_array_api_switched_on():
    program = "import opwright as ow, opwright.scipy.stats as s; assert ow.grad(s.gamma.logpdf)(2.0, 5) == 1"
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"SCIPY_ARRAY_API": "1"}, check=True)


SCRIPT = """
import numpy as np
import opwright.scipy.sparse.linalg
from opwright.scipy import linalg, special, stats
from opwright.scipy.integrate import odeint

factor = linalg.cho_factor(np.eye(2))
solution: np.ndarray = linalg.cho_solve(factor, special.softmax(np.ones(2)))
print(odeint, stats.norm.logpdf(solution), opwright.scipy.sparse.linalg.spsolve)
linalg.cho_solv
special.softmax(solution, axes=0)
"""


def test_a_type_checker_sees_scipys_signatures(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "pyright", "--pythonpath", sys.executable, "--outputjson", "script.py"]
    report = json.loads(subprocess.run(command, check=False, cwd=tmp_path, capture_output=True, text=True).stdout)
    lines = {SCRIPT.splitlines()[each["range"]["start"]["line"]] for each in report["generalDiagnostics"]}
    assert lines == set(SCRIPT.splitlines()[-2:])
