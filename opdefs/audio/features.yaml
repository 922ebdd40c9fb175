category: audio
imports:
  features: opwright.kernels.audio.features
shared:
  - &contents {type: string, description: "The bytes of the file, a scalar."}
  - &audio {type: float32, description: "The samples, `[samples, channels]`."}
  - &sample_rate {type: int32, description: "The samples per second, a scalar."}
ops:
  DecodeWav:
    summary: Reads the bytes of a 16-bit PCM WAV file as samples in [-1, 1).
    description: The result has a row for each instant and a column for each channel.
    inputs: {contents: *contents}
    outputs: {audio: *audio, sample_rate: *sample_rate}
    attrs:
      desired_channels: {type: int, default: -1, minimum: -1, description: "How many columns to give, repeating the last channel if need be; -1 for the file's own."}
      desired_samples: {type: int, default: -1, minimum: -1, description: "How many rows to give, ending in silence if need be; -1 for the file's own."}
    requires:
      rank(contents) == 0: the contents must be one string
    shape:
      audio: (None if desired_samples < 0 else desired_samples, None if desired_channels < 0 else desired_channels)
      sample_rate: ()
    kernel: features.decode_wav(contents.item(), desired_channels, desired_samples)
    examples:
      - doctest: &round_trip |
          >>> samples, rate = decode_wav(encode_wav([[0.5], [-0.25]], 8000))
          >>> samples.tolist(), int(rate)
          ([[0.5], [-0.25]], 8000)
    samples:
      - contents: "RIFF(\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x10\x10\0\0  \0\0\x02\0\x10\0data\x04\0\0\0\0@\0\x20"
        desired_channels: {choices: [-1, 2]}
        desired_samples: {choices: [-1, 1, 3]}

  EncodeWav:
    summary: Writes samples as the bytes of a 16-bit PCM WAV file.
    description: "`audio` has a row for each instant and a column for each channel. Samples beyond [-1, 1) are clipped."
    inputs: {audio: *audio, sample_rate: *sample_rate}
    outputs: {contents: *contents}
    requires:
      rank(audio) == 2 and rank(sample_rate) == 0: the audio must be a matrix, and the rate a scalar
    shape: ()
    kernel: opwright.kernels.audio.features:encode_wav
    examples:
      - doctest: *round_trip
    samples:
      - {audio: {shape: [4, 2]}, sample_rate: 8000}

  AudioSpectrogram:
    summary: Measures the strength of each frequency in overlapping windows of a sound.
    description: Each window is tapered by the periodic Hann function and padded with zeros to a power of two.
    inputs:
      input: {type: float32, description: "The sound, `[samples, channels]`."}
    outputs:
      spectrogram: {type: float32, description: "The magnitudes, `[channels, windows, frequencies]`."}
    attrs:
      window_size: {type: int, minimum: 2}
      stride: {type: int, minimum: 1, description: The number of samples from the start of one window to that of the next.}
      magnitude_squared: {type: bool, default: false, description: Whether to give the power instead of the magnitude.}
    traits: [quiet]
    requires:
      rank(input) == 2: the input must have a row for each sample and a column for each channel
    shape: (shape(input)[1], max(0, (shape(input)[0] - window_size) // stride + 1), features.round_up_to_power_of_two(window_size) // 2 + 1)
    kernel: features.compute_spectrogram(input, window_size, stride, magnitude_squared)
    examples:
      - {args: {input: [[1.0], [1.0], [1.0], [1.0]], window_size: 4, stride: 1}, returns: [[[2.0, 1.0, 0.0]]]}
    samples:
      - {input: {shape: [12, 2]}, window_size: {choices: [3, 4, 13]}, stride: 2}

  Mfcc:
    summary: Condenses a power spectrogram into mel-frequency cepstral coefficients.
    description: |
      The magnitudes are summed in triangular bands that are evenly spaced on the mel scale. The result is the start
      of the cosine transform of the logarithms of those sums.
    inputs:
      spectrogram: {type: float32, description: "What `AudioSpectrogram` gives with `magnitude_squared`, `[channels, windows, frequencies]`."}
      sample_rate: *sample_rate
    outputs:
      output: {type: float32, description: "The coefficients, `[channels, windows, dct_coefficient_count]`."}
    attrs:
      upper_frequency_limit: {type: float, default: 4000.0, description: "In hertz, and at most half the sample rate."}
      lower_frequency_limit: {type: float, default: 20.0}
      filterbank_channel_count: {type: int, default: 40, minimum: 1, description: The number of bands.}
      dct_coefficient_count: {type: int, default: 13, minimum: 1}
    traits: [quiet]
    requires:
      rank(spectrogram) == 3 and rank(sample_rate) == 0: the spectrogram must have three axes, and the rate none
      shape(spectrogram)[2] >= 2: the spectrogram must have at least two frequencies
      0 <= lower_frequency_limit < upper_frequency_limit: the frequency limits must be in order, and not negative
      dct_coefficient_count <= filterbank_channel_count: there cannot be more coefficients than bands
    shape: (*shape(spectrogram)[:2], dct_coefficient_count)
    kernel: features.compute_mfcc(spectrogram, int(sample_rate), lower_frequency_limit, upper_frequency_limit, filterbank_channel_count, dct_coefficient_count)
    examples:
      - args: {spectrogram: [[[0.0, 0.0, 0.0]]], sample_rate: 8000, filterbank_channel_count: 2, dct_coefficient_count: 1}
        returns: [[[-55.262043]]]
    samples:
      - {spectrogram: {shape: [1, 2, 65], range: [0.5, 2]}, sample_rate: 16000}
