category: string
imports:
  unicode: opwright.kernels.string.unicode
shared:
  - &input {type: string, description: "Encoded text, in any shape."}
  - &input_encoding {type: string, description: "The name of an encoding, such as `UTF-8`, `UTF-16` or `ISO-8859-1`."}
  - &output_encoding {type: string, allowed: [UTF-8, UTF-16-BE, UTF-32-BE], description: The encoding to write.}
  - &faults
    errors: {type: string, allowed: [strict, replace, ignore], default: replace, description: "Whether invalid text is an error, is replaced or is left out."}
    replacement_char: {type: int, default: 65533, minimum: 0, description: The code point that replaces invalid text.}
  - &controls {type: bool, default: false, description: Whether the code points below 32 are replaced or left out too.}
  - &splits_dtype {type: dtype, allowed: [int32, int64], default: int64}
  - &decoded
    row_splits: {type: Tsplits, description: "Where each string starts in `char_values`, and then the end, `[size(input) + 1]`."}
    char_values: {type: int32, description: "The code points of all strings, one string after another, `[characters]`."}
  - &decode
    inputs: {input: *input}
    attrs: {input_encoding: *input_encoding, <<: *faults, replace_control_characters: *controls, Tsplits: *splits_dtype}
    samples:
      - {input: [naïve, ""], input_encoding: [UTF-8, ISO-8859-1]}
ops:
  UnicodeDecode:
    <<: *decode
    summary: Reads the code points of each string, as a row of a ragged array.
    outputs: *decoded
    shape: {row_splits: "(size(input) + 1,)", char_values: "(None,)"}
    kernel: unicode.decode(input, input_encoding, unicode.Faults(errors, replacement_char, replace_control_characters))
    examples:
      - {args: {input: [aé, b], input_encoding: UTF-8}, returns: {row_splits: [0, 2, 3], char_values: [97, 233, 98]}}

  UnicodeDecodeWithOffsets:
    <<: *decode
    summary: Reads the code points of each string, and the byte at which each starts.
    outputs:
      <<: *decoded
      char_to_byte_starts: {type: int64, description: "Where each character starts in its string, `[characters]`."}
    shape: {row_splits: "(size(input) + 1,)", char_values: "(None,)", char_to_byte_starts: "(None,)"}
    kernel: unicode.decode_with_offsets(input, input_encoding, unicode.Faults(errors, replacement_char, replace_control_characters))
    examples:
      - {args: {input: [éa], input_encoding: UTF-8}, returns: {row_splits: [0, 2], char_values: [233, 97], char_to_byte_starts: [0, 2]}}

  UnicodeEncode:
    summary: Writes each row of a ragged array of code points as a string.
    description: Surrogates, and numbers outside Unicode's range, are invalid.
    inputs:
      input_values: {type: int32, description: "The code points of all rows, one row after another, `[characters]`."}
      input_splits: {type: Tsplits, description: "Where each row starts in `input_values`, and then the end, `[rows + 1]`."}
    outputs:
      output: {type: string, description: "The text of each row, `[rows]`."}
    attrs: {output_encoding: *output_encoding, <<: *faults, Tsplits: *splits_dtype}
    requires:
      rank(input_values) == 1 and rank(input_splits) == 1: the code points and the splits must be vectors
    shape: (shape(input_splits)[0] - 1,)
    kernel: unicode.encode(input_values, input_splits, output_encoding, unicode.Faults(errors, replacement_char))
    examples:
      - {args: {input_values: [97, 233, 98], input_splits: [0, 2, 3], output_encoding: UTF-8}, returns: [aé, b]}
    samples:
      - {input_values: [97, 233, 98], input_splits: [0, 2, 2, 3]}

  UnicodeTranscode:
    <<: *decode
    summary: Rewrites text in another encoding.
    outputs:
      output: {type: string, description: "The text in the new encoding, in the shape of `input`."}
    attrs: {input_encoding: *input_encoding, output_encoding: *output_encoding, <<: *faults, replace_control_characters: *controls}
    traits: [batchwise]
    shape: shape(input)
    kernel: unicode.transcode(input, input_encoding, output_encoding, unicode.Faults(errors, replacement_char, replace_control_characters))
    examples:
      - {args: {input: [é], input_encoding: ISO-8859-1, output_encoding: UTF-8}, returns: [Ã©]}
