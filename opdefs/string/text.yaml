category: string
imports:
  text: opwright.kernels.string.text
  hashes: opwright.kernels.shared.hashes
  axes: opwright.kernels.shared.axes
shared:
  - &input {type: string, description: "Strings, in any shape."}
  - &input_array {type: string, description: "The strings to cut, `[rows]`."}
  - &each
    inputs: {input: *input}
    outputs:
      output: {type: string, description: "The changed strings, in the shape of `input`."}
    traits: [batchwise]
    shape: shape(input)
  - &encoding {type: string, allowed: ["", utf-8], default: "", description: Without one only ASCII letters change.}
  - &split
    outputs:
      indices: {type: int64, description: "The row and the column of each piece, `[pieces, 2]`."}
      values: {type: string, description: "The pieces, `[pieces]`."}
      shape: {type: int64, description: "The number of rows, and the most pieces in one of them, `[2]`."}
    shape: {indices: "(None, 2)", values: "(None,)", shape: "(2,)"}
ops:
  StringLower:
    <<: *each
    summary: Puts text in lower case.
    attrs: {encoding: *encoding}
    kernel: text.change_case(input, "lower", encoding)
    examples:
      - {args: {input: [Mixed CASE]}, returns: [mixed case]}

  StringUpper:
    <<: *each
    summary: Puts text in upper case.
    attrs: {encoding: *encoding}
    kernel: text.change_case(input, "upper", encoding)
    examples:
      - {args: {input: [Mixed CASE]}, returns: [MIXED CASE]}

  StringStrip:
    <<: *each
    summary: Removes ASCII white space from both ends of each string.
    kernel: text.map_elements(bytes.strip, input)
    examples:
      - {args: {input: ["  a b "]}, returns: [a b]}

  StringLength:
    <<: *each
    summary: Counts the bytes or the characters of each string.
    outputs:
      output: {type: int32, description: "The length of each string, in the shape of `input`."}
    attrs:
      unit: {type: string, allowed: [BYTE, UTF8_CHAR], default: BYTE}
    kernel: text.measure_lengths(input, unit)
    examples:
      - {args: {input: [naïve], unit: UTF8_CHAR}, returns: [5]}

  StringJoin:
    summary: Joins the matching strings of several arrays.
    description: The arrays have one shape, except that any of them may be a scalar.
    inputs:
      inputs: {type: N * string, description: "The arrays, in the order in which their strings are joined. Each is a scalar or has the shape of the result."}
    outputs:
      output: {type: string, description: "The joined strings, in the shape that the arrays share."}
    attrs:
      N: {type: int, minimum: 1}
      separator: {type: string, default: ""}
    requires:
      all(shape(a) == shape(b) for a in inputs for b in inputs if rank(a) and rank(b)): the arrays must be scalars or have one shape
    shape: broadcast(*[shape(item) for item in inputs])
    kernel: text.join(inputs, separator)
    examples:
      - {args: {inputs: [[a, b], c], separator: "-"}, returns: [a-c, b-c]}

  ReduceJoin:
    summary: Joins strings along some axes.
    description: The axis that is listed first is joined first.
    inputs:
      inputs: *input
      reduction_indices: {type: int32, static: true, description: "The axis to join along, or a vector of axes. A negative one counts from the end."}
    outputs:
      output: {type: string, description: "The joined strings. The joined axes are gone, or have size 1 with `keep_dims`."}
    attrs:
      keep_dims: {type: bool, default: false}
      separator: {type: string, default: ""}
    requires:
      axes.are_distinct(reduction_indices, rank(inputs)): no axis may be out of range or repeated
    shape: axes.reduce_shape(shape(inputs), reduction_indices, keep_dims)
    kernel: text.join_along(inputs, axes.to_axis_tuple(reduction_indices), keep_dims, separator)
    examples:
      - {args: {inputs: [[a, b], [c, d]], reduction_indices: 1, separator: " "}, returns: [a b, c d]}
    samples:
      - {inputs: {shape: [2, 3]}, reduction_indices: {choices: [0, [-1], [1, 0]]}}

  StringSplit:
    <<: *split
    summary: Cuts each string at any of some bytes, giving a row of a sparse matrix.
    inputs:
      input: *input_array
      delimiter: {type: string, description: "The bytes to cut at, a scalar. If there are none, each byte is a piece."}
    attrs:
      skip_empty: {type: bool, default: true, description: Whether to leave out empty pieces.}
    requires:
      rank(input) == 1 and rank(delimiter) == 0: the input must be a vector, and the delimiter a scalar
    kernel: text.split_at_any(input, delimiter.item(), skip_empty)
    examples:
      - {args: {input: ["a,b;"], delimiter: ",;"}, returns: {indices: [[0, 0], [0, 1]], values: [a, b], shape: [1, 2]}}

  StringSplitV2:
    <<: *split
    summary: Cuts each string at a separator, giving a row of a sparse matrix.
    inputs:
      input: *input_array
      sep: {type: string, description: "The separator, a scalar. If it is empty, any run of white space separates."}
    attrs:
      maxsplit: {type: int, default: -1, description: "The most cuts in one string, unless it is negative."}
    requires:
      rank(input) == 1 and rank(sep) == 0: the input must be a vector, and the separator a scalar
    kernel: text.split(input, sep.item(), maxsplit)
    examples:
      - {args: {input: [a b, c], sep: ""}, returns: {indices: [[0, 0], [0, 1], [1, 0]], values: [a, b, c], shape: [2, 2]}}

  StringNGrams:
    summary: Joins each run of neighbouring words in the rows of a ragged array.
    description: A row's runs come width by width.
    inputs:
      data: {type: string, description: "The words of all rows, one row after another, `[words]`."}
      data_splits: {type: Tsplits, description: "Where each row starts in `data`, and then the end, `[rows + 1]`."}
    outputs:
      ngrams: {type: string, description: "The runs of all rows, one row after another, as a vector."}
      ngrams_splits: {type: Tsplits, description: "Where each row starts in `ngrams`, and then the end, `[rows + 1]`."}
    attrs:
      separator: {type: string}
      ngram_widths: {type: "list[int]"}
      left_pad: {type: string}
      right_pad: {type: string}
      pad_width: {type: int, description: "How many pads go at each end of a row. It is at most, and if negative exactly, one less than the width."}
      preserve_short_sequences: {type: bool, description: "Whether a row that has words, but too few for any width, gives one run."}
      Tsplits: {type: dtype, allowed: [int32, int64], default: int64}
    requires:
      rank(data) == 1 and rank(data_splits) == 1: the words and the splits must be vectors
      all(width > 0 for width in ngram_widths): the widths must be positive
    shape: {ngrams: "(None,)", ngrams_splits: shape(data_splits)}
    kernel: text.make_ngrams(data, data_splits, ngram_widths, (separator, left_pad, right_pad), pad_width, preserve_short_sequences)
    examples:
      - args: &pairs {data: [a, b, c], data_splits: [0, 2, 3], separator: " ", ngram_widths: [2], left_pad: ^, right_pad: $, pad_width: 1, preserve_short_sequences: false}
        returns: {ngrams: [^ a, a b, b $, ^ c, c $], ngrams_splits: [0, 3, 5]}
    samples: [*pairs, {<<: *pairs, pad_width: 0, preserve_short_sequences: true}]

  ShardedFilename:
    summary: Names one of the files that a checkpoint is written in.
    inputs:
      basename: {type: string, description: "The start of the name, a scalar."}
      shard: {type: int32, description: "The number of this file, a scalar."}
      num_shards: {type: int32, description: "The number of files, a scalar."}
    outputs:
      filename: {type: string, description: "The name of the file, a scalar."}
    requires:
      rank(basename) == 0 and rank(shard) == 0 and rank(num_shards) == 0: the inputs must be scalars
    shape: ()
    kernel: b"%s-%05d-of-%05d" % (basename.item(), shard.item(), num_shards.item())
    examples:
      - {args: {basename: part, shard: 0, num_shards: 2}, returns: part-00000-of-00002}

  StringToHashBucketFast:
    <<: *each
    summary: Assigns each string to a bucket by its hash.
    description: |
      The hash is FarmHash's 64-bit fingerprint, which is the same everywhere. It is not cryptographic.
      Needs `pip install pyfarmhash`.
    outputs: &buckets
      output: {type: int64, description: "The bucket of each string, from 0 to `num_buckets - 1`, in the shape of `input`."}
    attrs:
      num_buckets: &num_buckets {type: int, minimum: 1, description: The number of buckets.}
    kernel: text.hash_to_buckets(input, num_buckets, hashes.fingerprint)
    examples:
      - {args: {input: [Hello, TensorFlow, 2.x], num_buckets: 3}, returns: [0, 2, 2]}

  StringToHashBucket:
    <<: *each
    summary: Assigns each string to a bucket by the hash that early versions of TensorFlow used.
    description: The hash is MurmurHash64A. It is not cryptographic.
    inputs: {string_tensor: *input}
    outputs:
      output: {type: int64, description: "The bucket of each string, from 0 to `num_buckets - 1`, in the shape of `string_tensor`."}
    attrs: {num_buckets: *num_buckets}
    shape: shape(string_tensor)
    kernel: text.hash_to_buckets(string_tensor, num_buckets, hashes.murmur)
    examples:
      - {args: {string_tensor: [Hello, TensorFlow, 2.x], num_buckets: 3}, returns: [2, 0, 1]}

  StringToHashBucketStrong:
    <<: *each
    summary: Assigns each string to a bucket by a keyed hash.
    description: The hash is SipHash-2-4. Without the key, it is hard to find strings that share a bucket.
    outputs: *buckets
    attrs:
      num_buckets: *num_buckets
      key: {type: "list[int]", description: The two halves of the hash's 128-bit key.}
    requires:
      len(key) == 2: the key must be two numbers
    kernel: text.hash_to_buckets(input, num_buckets, hashes.siphash, key)
    examples:
      - {args: {input: [Hello, TF], num_buckets: 3, key: [1, 2]}, returns: [2, 0]}
    samples:
      - {key: {value: [1, -2]}}

  Substr:
    summary: Takes a part of each string.
    description: A part that would pass the end of its string stops there. A start outside the string is an error.
    inputs:
      input: *input
      pos: {type: T, description: "Where each part starts, in a shape that broadcasts with that of `input`. A negative number counts from the end."}
      len: {type: T, description: "The length of each part, in the shape of `pos`. A negative one takes all the bytes that are left, but no characters."}
    outputs:
      output: {type: string, description: "The parts, in the broadcast shape of `input` and `pos`."}
    attrs:
      T: {type: dtype, allowed: [int32, int64]}
      unit: {type: string, allowed: [BYTE, UTF8_CHAR], default: BYTE, description: What `pos` and `len` count.}
    requires:
      shape(pos) == shape(len): the starts and the lengths must have one shape
      broadcasts(shape(input), shape(pos)): the starts must broadcast with the strings
    shape: broadcast(input, pos)
    kernel: text.take_parts(input, pos, len, unit)
    examples:
      - {args: {input: [Hello, World], pos: 1, len: 3}, returns: [ell, orl]}
    samples:
      - {input: [Hello, naïve], pos: [1, -3], len: [9, 2]}

  UnsortedSegmentJoin:
    summary: Joins the strings that share a segment id, in their order.
    description: Empty strings at the start of a segment are left out.
    inputs:
      inputs: {type: string, description: "Strings, in a shape that starts with that of `segment_ids`."}
      segment_ids: {type: Tindices, description: "The segment of each string or slice, from 0 to `num_segments - 1`, in any shape."}
      num_segments: {type: Tnumsegments, static: true, description: "The number of segments, a scalar."}
    outputs:
      output: {type: string, description: "The joined strings: `[num_segments]`, and then the other axes of `inputs`."}
    attrs:
      separator: {type: string, default: "", description: What goes between two strings.}
      Tindices: {type: dtype, allowed: [int32, int64]}
      Tnumsegments: {type: dtype, allowed: [int32, int64], default: int32}
    requires:
      rank(num_segments) == 0 and num_segments >= 0: the number of segments must be a scalar, and not negative
      shape(inputs)[:rank(segment_ids)] == shape(segment_ids): the shape of the strings must start with that of the ids
    shape: (num_segments, *shape(inputs)[rank(segment_ids):])
    kernel: text.join_segments(inputs, segment_ids, int(num_segments), separator)
    examples:
      - {args: {inputs: [a, b, c], segment_ids: [1, 0, 1], num_segments: 2, separator: "-"}, returns: [b, a-c]}
    samples:
      - {inputs: {shape: [3, 2]}, segment_ids: [2, 0, 2], num_segments: 4}
