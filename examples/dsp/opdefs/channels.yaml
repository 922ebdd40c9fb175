category: channels
ops:
  Mix:
    summary: Adds up tracks of one shape, each scaled by its gain.
    inputs:
      tracks: N * T
      gains: {type: T, default: null, description: "One per track. If left out, every gain is 1."}
    outputs: {mix: T}
    attrs:
      N: {type: int, minimum: 1}
      T: {type: dtype, allowed: [float32, float64]}
    requires:
      all(shape(track) == shape(tracks[0]) for track in tracks): the tracks must have one shape
      gains is None or shape(gains) == (N,): there must be one gain per track
    decomposition: AddN(tracks if gains is None else [gain * track for gain, track in zip(Unpack(gains, N), tracks)])
    examples:
      - {args: {tracks: [[1.0, 2.0], [10.0, 20.0]]}, returns: [11.0, 22.0]}
      - {args: {tracks: [[1.0, 2.0], [10.0, 20.0]], gains: [2.0, 0.5]}, returns: [7.0, 14.0]}

  Deinterleave:
    summary: Separates a stream of interleaved samples into its channels.
    inputs: {stream: T}
    outputs: {tracks: channels * T}
    attrs:
      T: {type: dtype, allowed: [int16, float32, float64]}
      channels: {type: int, default: 2, minimum: 1}
    traits: [batchwise]
    requires:
      rank(stream) >= 1 and shape(stream)[-1] % channels == 0: the stream must hold whole frames
    shape: shape(stream)[:-1] + (shape(stream)[-1] // channels,)
    kernel: "[stream[..., first::channels] for first in range(channels)]"
    gradient:
      stream: Reshape(Pack(grad, -1), shape(stream))
    examples:
      - {args: {stream: [1.0, -1.0, 2.0, -2.0]}, returns: [[1.0, 2.0], [-1.0, -2.0]]}
