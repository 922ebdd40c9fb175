from opwright.kernels.shared.complex_numbers import complex_sign, squared_magnitude  # noqa: F401
