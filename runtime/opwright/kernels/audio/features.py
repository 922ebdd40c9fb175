"""Sound: WAV files, spectrograms and mel-frequency cepstral coefficients."""

from __future__ import annotations

import functools
import io
import wave

import numpy as np

from opwright.core.dtypes import Array
from opwright.core.shapes import check_size
from opwright.kernels.shared.complex_numbers import squared_magnitude

_FULL_SCALE = 32768.0
_LEAST_LEVEL, _GREATEST_LEVEL = np.array(-_FULL_SCALE), np.array(_FULL_SCALE - 1)
_LEAST_BAND = np.array(1e-12)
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
    scaled = (audio.astype(_FLOAT64) * _FULL_SCALE).clip(_LEAST_LEVEL, _GREATEST_LEVEL)
    scaled += np.copysign(0.5, scaled)  # so that halves are cut to the level further from zero
    np.putmask(scaled, np.isnan(scaled), 0)
    contents = io.BytesIO()
    with wave.open(contents, "wb") as file:
        file.setparams((channels, 2, rate, len(audio), "NONE", ""))
        file.writeframes(scaled.astype(np.int16).tobytes())
    return contents.getvalue()


def fft_length(window_size: int) -> int:
    return 1 << (window_size - 1).bit_length()


@functools.lru_cache(maxsize=8)
def _hann(size: int) -> Array:
    return np.hanning(size + 1)[:-1]


def spectrogram(sound: Array, window_size: int, stride: int, squared: bool) -> Array:
    length = fft_length(window_size)
    if len(sound) < window_size:
        return np.empty((sound.shape[1], 0, length // 2 + 1), np.float32)
    channels, count, item = sound.T.copy(), (len(sound) - window_size) // stride + 1, sound.itemsize
    check_size((len(channels), count, length), _FLOAT64)
    steps = len(sound) * item, min(stride, len(sound)) * item, item
    windows: Array = np.ndarray((len(channels), count, window_size), sound.dtype, channels, 0, steps)
    spectrum = np.fft.rfft(windows * _hann(window_size), length)
    power: Array = squared_magnitude(spectrum)
    return (power if squared else np.sqrt(power, out=power)).astype(np.float32)


def _mel(hertz: Array) -> Array:
    mel: Array = 1127 * np.log1p(hertz / 700)
    return mel


@functools.lru_cache(maxsize=8)
def _mel_bands(bins: int, rate: int, lower: float, upper: float, bands: int) -> tuple[slice, Array]:
    """The frequencies that count, and the weight of each in each band."""
    if rate <= 0:
        raise ValueError(f"the sample rate must be positive, got {rate}")
    width = rate / 2 / (bins - 1)
    if upper / width >= bins:
        raise ValueError(f"upper_frequency_limit is {upper}, but a rate of {rate} holds frequencies up to {rate / 2}")
    check_size((bins, bands), _FLOAT64)
    first, stop = int(1.5 + lower / width), int(upper / width) + 1
    low, high = _mel(np.array([lower, upper]))
    corners, spacing = np.linspace(low, high, bands + 2, retstep=True)
    distances = np.abs(_mel(np.arange(first, stop) * width)[:, None] - corners[1:-1])
    return slice(first, stop), np.maximum(1 - distances / spacing, 0)


@functools.lru_cache(maxsize=8)
def _cosines(bands: int, count: int) -> Array:
    check_size((bands, count), _FLOAT64)
    cosines: Array = np.sqrt(2 / bands) * np.cos(np.outer(np.arange(bands) + 0.5, np.arange(count)) * np.pi / bands)
    return cosines


def mfcc(power: Array, rate: int, lower: float, upper: float, bands: int, count: int) -> Array:
    used, weights = _mel_bands(power.shape[2], rate, lower, upper, bands)
    sums = np.sqrt(power[..., used], dtype=np.float64) @ weights
    coefficients: Array = np.log(np.maximum(sums, _LEAST_BAND)) @ _cosines(bands, count)
    return coefficients
