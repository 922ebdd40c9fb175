"""What user code sees of a size that depends on the data, and so is not known while tracing.

The runtime writes such a size as `None`. In user code that would pass for false, or for unequal to 0, with no error.
"""

from __future__ import annotations

from typing import Any, NoReturn

from opwright.core.errors import TracerError
from opwright.core.shapes import Shape


def refuse_unknown_size(*_: object, **__: object) -> NoReturn:
    raise TracerError(
        "this size or rank depends on the data, so Python cannot know it while tracing; compute with "
        "opwright_ops.size(x) or opwright_ops.shape(x), and branch on those with np.where or opwright.cond"
    )


class UnknownSize:
    """An item of a shape that can be unpacked and printed. Any other use of it is refused."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "?"

    __bool__ = __index__ = __int__ = __float__ = __array__ = __hash__ = __neg__ = __abs__ = refuse_unknown_size
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __divmod__ = __rdivmod__ = refuse_unknown_size
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __pow__ = __rpow__ = refuse_unknown_size
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = refuse_unknown_size


def guard_shape(shape: Shape) -> tuple[Any, ...]:
    if shape is None:
        refuse_unknown_size()
    return tuple([UnknownSize() if size is None else size for size in shape]) if None in shape else shape
