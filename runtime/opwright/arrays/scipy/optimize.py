"""The names of the root finders. They take derivatives, which lie above this layer, in `opwright.scipy._roots`."""

from opwright.arrays.scipy.table import TRACED, find_original

SCALAR_FINDERS = ("bisect", "brenth", "brentq", "newton", "ridder", "toms748")

for _name in (*SCALAR_FINDERS, "root_scalar", "fsolve", "root"):
    TRACED[f"optimize.{_name}"] = find_original(f"optimize.{_name}")
