"""The errors that ops and transforms raise."""


class OpError(Exception):
    """The base of the errors that an op raises when a call is refused or fails. The message starts with the op."""


class OpTypeError(OpError, TypeError):
    """An argument has the wrong type or dtype. It is also a `TypeError`."""


class OpValueError(OpError, ValueError):
    """An argument has the wrong shape or value. It is also a `ValueError`."""


class OpZeroDivisionError(OpValueError, ZeroDivisionError):
    """A divisor is zero where that has no result."""


class OpIndexError(OpError, IndexError):
    """An index is out of range. It is also an `IndexError`."""


class OpMemoryError(OpError, MemoryError):
    """The result would not fit in memory. It is also a `MemoryError`."""


class OpFileError(OpError, OSError):
    """A file could not be read or written. It is also an `OSError`."""


class MissingKernelError(OpError, NotImplementedError):
    """The op has no kernel for the device asked for. `register_kernel` can supply one."""


class MissingGradientError(OpError, NotImplementedError):
    """A derivative was asked for through an input that has no rule. `register_gradient` can supply one."""


class TracerError(OpTypeError):
    """A traced value was used in a way that would lose its trace."""


class LazyArrayError(OpTypeError):
    """A Dask array was given where all of it would have had to be gathered into memory."""


class NonFiniteError(FloatingPointError):
    """Under `debug_nans`, an op produced a NaN or an infinity."""


class GradientMismatchError(AssertionError):
    """`check_gradients` found a derivative that disagrees with finite differences."""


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
    """Convert `error` to the matching kind of `OpError`, with `context` in front of its message."""
    if isinstance(error, OpError):
        wrapper = type(error)
    else:
        wrapper = next(ours for theirs, ours in _WRAPPERS.items() if isinstance(error, theirs))
    return wrapper(f"{context}: {error}")
