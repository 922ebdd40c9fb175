"""Sound: WAV files, spectrograms and mel-frequency cepstral coefficients.

Windows and matrices are cached, since a call on one frame takes up to six times as long without that.
"""

from __future__ import annotations

import functools
import io
import wave

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import check_size

_FULL_SCALE = 32768.0
_FLOAT64 = np.dtype(np.float64)


def decode_wav(contents: bytes, channels: int, samples: int) -> tuple[Array, int]:
    try:
        with wave.open(io.BytesIO(contents)) as file:
            header, data = file.getparams(), file.readframes(file.getnframes())
    except (wave.Error, EOFError, RuntimeError) as error:
        raise ValueError(f"the contents are not a PCM WAV file: {str(error) or 'its header is cut short'}") from None
    if header.sampwidth != 2:
        raise ValueError(f"the samples must have 16 bits, but have {8 * header.sampwidth}")
    if len(data) != 2 * header.nframes * header.nchannels:
        raise ValueError(f"the WAV file is cut short: its header promises {header.nframes} samples")
    shape = header.nframes if samples < 0 else samples, header.nchannels if channels < 0 else channels
    check_size(shape, _FLOAT64)
    recorded = np.frombuffer(data, np.int16).reshape(-1, header.nchannels)[: shape[0]]
    audio = np.zeros(shape, np.float32)
    audio[: len(recorded)] = recorded.take(np.arange(shape[1]), 1, mode="clip")
    audio /= _FULL_SCALE
    return audio, header.framerate


def encode_wav(audio: Array, sample_rate: Array) -> bytes:
    channels, rate = audio.shape[1], int(sample_rate)
    if not (0 < 2 * channels < 2**16 and 0 < 2 * channels * rate < 2**32):
        raise ValueError(f"a WAV file cannot hold {channels} channels at a rate of {rate}")
    scaled = (audio.astype(_FLOAT64) * _FULL_SCALE).clip(-_FULL_SCALE, _FULL_SCALE - 1)
    scaled += np.copysign(0.5, scaled)  # Truncation then rounds halves away from zero.
    np.putmask(scaled, np.isnan(scaled), 0)
    contents = io.BytesIO()
    with wave.open(contents, "wb") as file:
        file.setparams((channels, 2, rate, len(audio), "NONE", ""))
        file.writeframes(scaled.astype(np.int16).tobytes())
    return contents.getvalue()


def round_up_to_power_of_two(window_size: int) -> int:
    return 1 << (window_size - 1).bit_length()


@functools.lru_cache(maxsize=8)
def _make_hann_window(size: int) -> Array:
    return np.hanning(size + 1)[:-1]


def compute_spectrogram(sound: Array, window_size: int, stride: int, squared: bool) -> Array:
    length = round_up_to_power_of_two(window_size)
    if len(sound) < window_size:
        return np.empty((sound.shape[1], 0, length // 2 + 1), np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(sound.T, window_size, 1)[:, ::stride]
    check_size((*windows.shape[:2], length), _FLOAT64)
    spectrum = np.fft.rfft(windows * _make_hann_window(window_size), length)
    power: Array = spectrum.real**2 + spectrum.imag**2
    return (power if squared else np.sqrt(power, out=power)).astype(np.float32)


def _to_mel(hertz: Array) -> Array:
    mel: Array = 1127 * np.log1p(hertz / 700)
    return mel


@functools.lru_cache(maxsize=8)
def _make_mel_bands(bins: int, rate: int, lower: float, upper: float, bands: int) -> tuple[slice, Array]:
    """Return the slice of frequencies that the bands cover, and the weight of each of them in each band."""
    if rate <= 0:
        raise ValueError(f"the sample rate must be positive, got {rate}")
    width = rate / 2 / (bins - 1)
    if upper / width >= bins:
        raise ValueError(f"upper_frequency_limit is {upper}, but a rate of {rate} holds frequencies up to {rate / 2}")
    check_size((bins, bands), _FLOAT64)
    first, stop = int(1.5 + lower / width), int(upper / width) + 1
    low, high = _to_mel(np.array([lower, upper]))
    corners, spacing = np.linspace(low, high, bands + 2, retstep=True)
    distances = np.abs(_to_mel(np.arange(first, stop) * width)[:, None] - corners[1:-1])
    return slice(first, stop), np.maximum(1 - distances / spacing, 0)


@functools.lru_cache(maxsize=8)
def _make_dct_matrix(bands: int, count: int) -> Array:
    check_size((bands, count), _FLOAT64)
    cosines: Array = np.sqrt(2 / bands) * np.cos(np.outer(np.arange(bands) + 0.5, np.arange(count)) * np.pi / bands)
    return cosines


def compute_mfcc(power: Array, rate: int, lower: float, upper: float, bands: int, count: int) -> Array:
    used, weights = _make_mel_bands(power.shape[2], rate, lower, upper, bands)
    sums = np.sqrt(power[..., used], dtype=np.float64) @ weights
    coefficients: Array = np.log(np.maximum(sums, 1e-12)) @ _make_dct_matrix(bands, count)
    return coefficients
