"""What to tell a user who has given a traced value to a function of SciPy's that cannot take it."""

from __future__ import annotations

import inspect
import itertools
import sys
import traceback
from types import FrameType

from opwright import runtime
from opwright.arrays.scipy.table import TRACED, load_subpackage


def describe_untraced(name: str) -> str:
    return (
        f"scipy.{name} is not traced by opwright.scipy. Write it with the functions in "
        "opwright.traceable_numpy_functions(), wrap it with opwright.custom_gradient, or define an op that has it as "
        "its kernel"
    )


def _name_function(frame: FrameType) -> str:
    """A distribution such as `norm` is an instance of the class `norm_gen`, which inherits most of its methods."""
    if frame.f_code.co_name == "__ua_function__":  # Every call of `scipy.fft` passes through its back end's hook.
        return str(frame.f_locals["method"].__name__)
    if frame.f_code.co_name == "axis_nan_policy_wrapper":  # It converts the arguments of most of `scipy.stats`.
        return str(frame.f_locals["hypotest_fun_in"].__name__)
    if "self" not in frame.f_locals:
        return frame.f_code.co_name
    if frame.f_globals["__name__"].endswith("._support_alternative_backends"):
        return str(frame.f_locals["self"].name)  # Under SCIPY_ARRAY_API=1, one wrapper serves every ufunc.
    owner = type(frame.f_locals["self"]).__name__.removesuffix("_gen")
    return f"{owner}.{frame.f_code.co_name}".removesuffix(".__init__")


def describe_calling_function() -> str | None:
    """If it is SciPy's code that is turning a traced value into a plain one, say which function, and what to do."""
    frames = ((frame.f_globals.get("__name__", ""), frame) for frame, _ in traceback.walk_stack(sys._getframe()))
    callers = itertools.dropwhile(lambda entry: entry[0].startswith(("opwright.", "numpy.")), frames)
    name = None
    for module, frame in itertools.takewhile(lambda entry: entry[0].startswith(("scipy.", "numpy.")), callers):
        package, *path = module.split(".")
        if package == "scipy" and not path[0].startswith("_"):  # The last of these is the one that the user called.
            public = itertools.takewhile(lambda part: not part.startswith("_"), path)
            name = ".".join([*public, _name_function(frame)]) if "frozen" not in frame.f_code.co_qualname else name
        elif inspect.isfunction(wrapped := frame.f_locals.get("f")) and wrapped.__module__.startswith("scipy.linalg"):
            name = f"linalg.{wrapped.__name__}"  # The decorator that loops over batches converts the arguments itself.
    if name is None:
        return None
    load_subpackage(name.partition(".")[0])
    if name in TRACED or f"scipy.{name}" in runtime.numpy_equivalents:
        return f"SciPy's own {name} cannot take a traced value; import it from opwright.scipy instead of from scipy"
    if name.startswith("sparse.") and name.endswith((".__setitem__", ".setdiag", ".multiply")):
        return "SciPy's own sparse matrix cannot take traced values; convert it with opwright.scipy.sparse.lil_array"
    return describe_untraced(name)
