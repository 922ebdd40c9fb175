"""The errors that ops and transforms raise."""


class OpError(Exception):
    """A call of an op was refused or failed."""


class OpTypeError(OpError, TypeError):
    """An argument has the wrong type or dtype."""


class OpValueError(OpError, ValueError):
    """An argument has the wrong shape or value."""


class OpZeroDivisionError(OpValueError, ZeroDivisionError):
    """A divisor is zero where that has no result."""


class OpIndexError(OpError, IndexError):
    """An index is out of range."""


class OpMemoryError(OpError, MemoryError):
    """The result would not fit in memory."""


class OpFileError(OpError, OSError):
    """A file could not be read or written."""


class MissingKernelError(OpError, NotImplementedError):
    """The op has no kernel for the device asked for."""


class MissingGradientError(OpError, NotImplementedError):
    """A gradient was asked for through an input that has no rule."""


class TracerError(OpTypeError):
    """A traced value was used in a way that would lose its trace."""


class LazyArrayError(OpTypeError):
    """A Dask array was given where all of it would have had to be gathered into memory."""


class NonFiniteError(FloatingPointError):
    """Under `debug_nans`, an op produced a NaN or an infinity."""


class GradientMismatchError(AssertionError):
    """A derivative disagrees with finite differences."""


_WRAPPERS: dict[type[Exception], type[OpError]] = {
    TypeError: OpTypeError,
    IndexError: OpIndexError,
    ValueError: OpValueError,
    ZeroDivisionError: OpZeroDivisionError,
    OverflowError: OpValueError,
    MemoryError: OpMemoryError,
    OSError: OpFileError,
}

# What a kernel may raise over its arguments. Anything else is a bug in it, and passes unwrapped.
KERNEL_ERRORS: tuple[type[Exception], ...] = (OpError, *_WRAPPERS)


def in_context(error: Exception, context: str) -> OpError:
    """The `OpError` of the same sort as `error`, whose message starts by saying where it arose."""
    if isinstance(error, OpError):
        wrapper = type(error)
    else:
        wrapper = next(ours for theirs, ours in _WRAPPERS.items() if isinstance(error, theirs))
    return wrapper(f"{context}: {error}")
