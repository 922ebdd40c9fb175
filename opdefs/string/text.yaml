category: string
imports:
  axes: opwright.kernels.shared.axes
  strings: opwright.kernels.string.text
  regexes: opwright.kernels.string.regexes
  numerals: opwright.kernels.string.numerals
shared:
  - &each
    inputs: {input: string}
    outputs: {output: string}
    traits: [batchwise]
    shape: shape(input)
  - &encoding {type: string, allowed: ["", utf-8], default: "", description: Without one only ASCII letters change.}
  - &pattern {type: string, description: "A regular expression in RE2's syntax, which is matched in linear time."}
  - &split
    outputs: {indices: int64, values: string, shape: int64}
    shape: {indices: "(None, 2)", values: "(None,)", shape: "(2,)"}
ops:
  StringLower:
    <<: *each
    summary: Puts text in lower case.
    attrs: {encoding: *encoding}
    kernel: strings.recased(input, "lower", encoding)
    examples:
      - {args: {input: [Mixed CASE]}, returns: [mixed case]}

  StringUpper:
    <<: *each
    summary: Puts text in upper case.
    attrs: {encoding: *encoding}
    kernel: strings.recased(input, "upper", encoding)
    examples:
      - {args: {input: [Mixed CASE]}, returns: [MIXED CASE]}

  StringStrip:
    <<: *each
    summary: Removes ASCII white space from both ends of each string.
    kernel: opwright.kernels.string.text:strip
    examples:
      - {args: {input: ["  a b "]}, returns: [a b]}

  StringLength:
    <<: *each
    summary: Counts the bytes or the characters of each string.
    outputs: {output: int32}
    attrs:
      unit: {type: string, allowed: [BYTE, UTF8_CHAR], default: BYTE}
    kernel: strings.lengths(input, unit)
    examples:
      - {args: {input: [naïve], unit: UTF8_CHAR}, returns: [5]}

  StringJoin:
    summary: Joins the matching strings of several arrays.
    description: The arrays have one shape, except that any of them may be a scalar.
    inputs: {inputs: N * string}
    outputs: {output: string}
    attrs:
      N: {type: int, minimum: 1}
      separator: {type: string, default: ""}
    requires:
      all(shape(a) == shape(b) for a in inputs for b in inputs if rank(a) and rank(b)): the arrays must be scalars or have one shape
    shape: broadcast(*[shape(item) for item in inputs])
    kernel: strings.join(inputs, separator)
    examples:
      - {args: {inputs: [[a, b], c], separator: "-"}, returns: [a-c, b-c]}

  ReduceJoin:
    summary: Joins strings along some axes.
    description: The axis that is listed first is joined first.
    inputs:
      inputs: string
      reduction_indices: {type: int32, static: true}
    outputs: {output: string}
    attrs:
      keep_dims: {type: bool, default: false}
      separator: {type: string, default: ""}
    requires:
      axes.are_distinct(reduction_indices, rank(inputs)): no axis may be out of range or repeated
    shape: axes.reduced(shape(inputs), reduction_indices, keep_dims)
    kernel: strings.join_along(inputs, axes.listed(reduction_indices), keep_dims, separator)
    examples:
      - {args: {inputs: [[a, b], [c, d]], reduction_indices: 1, separator: " "}, returns: [a b, c d]}
    samples:
      - {inputs: {shape: [2, 3]}, reduction_indices: {choices: [0, [-1], [1, 0]]}}

  StringSplit:
    <<: *split
    summary: Cuts each string at any of some bytes, giving a row of a sparse matrix.
    inputs:
      input: string
      delimiter: {type: string, description: "The bytes to cut at. If there are none, each byte is a piece."}
    attrs:
      skip_empty: {type: bool, default: true, description: Whether to leave out empty pieces.}
    requires:
      rank(input) == 1 and rank(delimiter) == 0: the input must be a vector, and the delimiter a scalar
    kernel: strings.split_at_any(input, delimiter.item(), skip_empty)
    examples:
      - {args: {input: ["a,b;"], delimiter: ",;"}, returns: {indices: [[0, 0], [0, 1]], values: [a, b], shape: [1, 2]}}

  StringSplitV2:
    <<: *split
    summary: Cuts each string at a separator, giving a row of a sparse matrix.
    inputs:
      input: string
      sep: {type: string, description: "If it is empty, any run of white space separates."}
    attrs:
      maxsplit: {type: int, default: -1, description: "The most cuts in one string, unless it is negative."}
    requires:
      rank(input) == 1 and rank(sep) == 0: the input must be a vector, and the separator a scalar
    kernel: strings.split(input, sep.item(), maxsplit)
    examples:
      - {args: {input: [a b, c], sep: ""}, returns: {indices: [[0, 0], [0, 1], [1, 0]], values: [a, b, c], shape: [2, 2]}}

  StringNGrams:
    summary: Joins each run of neighbouring words in the rows of a ragged array.
    description: A row's runs come width by width. `data_splits` and `ngrams_splits` list where each row starts, and then the end.
    inputs: {data: string, data_splits: Tsplits}
    outputs: {ngrams: string, ngrams_splits: Tsplits}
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
    kernel: strings.ngrams(data, data_splits, ngram_widths, (separator, left_pad, right_pad), pad_width, preserve_short_sequences)
    examples:
      - args: &pairs {data: [a, b, c], data_splits: [0, 2, 3], separator: " ", ngram_widths: [2], left_pad: ^, right_pad: $, pad_width: 1, preserve_short_sequences: false}
        returns: {ngrams: [^ a, a b, b $, ^ c, c $], ngrams_splits: [0, 3, 5]}
    samples: [*pairs, {<<: *pairs, pad_width: 0, preserve_short_sequences: true}]

  ShardedFilename:
    summary: Names one of the files that a checkpoint is written in.
    inputs: {basename: string, shard: int32, num_shards: int32}
    outputs: {filename: string}
    requires:
      rank(basename) == 0 and rank(shard) == 0 and rank(num_shards) == 0: the inputs must be scalars
    shape: ()
    kernel: opwright.kernels.string.text:shard_name
    examples:
      - {args: {basename: part, shard: 0, num_shards: 2}, returns: part-00000-of-00002}

  StringToHashBucketFast:
    <<: *each
    summary: Assigns each string to a bucket by its hash.
    description: |
      The hash is FarmHash's 64-bit fingerprint, which is the same everywhere. It is not cryptographic.
      Needs `pip install pyfarmhash`.
    outputs: {output: int64}
    attrs:
      num_buckets: {type: int, minimum: 1}
    kernel: strings.buckets(input, num_buckets)
    examples:
      - {args: {input: [Hello, TensorFlow, 2.x], num_buckets: 3}, returns: [0, 2, 2]}

  StaticRegexReplace:
    <<: *each
    summary: Replaces the matches of a regular expression in each string.
    description: &needs_extra Needs `pip install google-re2`.
    attrs:
      pattern: *pattern
      rewrite: {type: string, description: 'The replacement, in which `\0` is the match and `\1` to `\9` are its groups.'}
      replace_global: {type: bool, default: true, description: Whether to replace every match or only the first.}
    kernel: regexes.replace(input, pattern, rewrite, replace_global)
    examples:
      - {args: {input: ["Hi, you!"], pattern: "[[:punct:]]", rewrite: ""}, returns: [Hi you]}

  StaticRegexFullMatch:
    <<: *each
    summary: Tells which strings match a regular expression from start to end.
    description: *needs_extra
    outputs: {output: bool}
    attrs: {pattern: *pattern}
    kernel: regexes.matches(input, pattern)
    examples:
      - {args: {input: [ab, abc], pattern: a.}, returns: [true, false]}

  AsString:
    <<: *each
    summary: Writes each element as text.
    description: Numbers are written as by C's `printf`, a complex one as `(real,imaginary)`, and a bool as `true` or `false`.
    inputs: {input: T}
    attrs:
      T: {type: dtype, allowed: [number, bool, string]}
      precision: {type: int, default: -1, description: The digits after a float's point; -1 for six.}
      scientific: {type: bool, default: false, description: Whether a float gets an exponent.}
      shortest: {type: bool, default: false, description: Whether a float gets an exponent where that is shorter.}
      width: {type: int, default: -1, description: The least length of a number or a string.}
      fill: {type: string, default: "", allowed: ["", " ", "0", "+", "-", "#"], description: A flag of `printf`.}
    requires:
      T in floating or T in complex or not (scientific or shortest or precision >= 0): only floats have a precision or an exponent
      not (scientific and shortest): "`scientific` and `shortest` exclude each other"
    kernel: numerals.written(input, precision, "e" if scientific else "g" if shortest else "f", width, fill)
    examples:
      - {args: {input: [3.14159], precision: 2}, returns: ["3.14"]}

  StringToNumber:
    summary: Reads each string as a number.
    description: |
      A float may be hexadecimal, as in `0x1p3`. White space around it is ignored. Text that is no number of the dtype is an error.
    inputs: {string_tensor: string}
    outputs: {output: out_type}
    attrs:
      out_type: {type: dtype, allowed: [float32, float64, int32, int64, uint32, uint64], default: float32}
    traits: [batchwise, quiet]
    shape: shape(string_tensor)
    kernel: numerals.read(string_tensor, out_type)
    examples:
      - {args: {string_tensor: ["1.5", "-2e3"]}, returns: [1.5, -2000.0]}
    samples:
      - {string_tensor: ["12", " 7"]}
