category: parsing
imports:
  encodings: opwright.kernels.parsing.encodings
shared:
  - &little_endian {type: bool, default: true, description: Whether the least significant byte of each number comes first.}
ops:
  EncodeBase64:
    summary: Writes strings in web-safe base64, which has `-` and `_` in place of `+` and `/`.
    inputs:
      input: {type: string, description: "The strings, of any shape."}
    outputs:
      output: {type: string, description: "Their codes, in the same shape."}
    attrs:
      pad: {type: bool, default: false, description: Whether to add `=` up to a multiple of four characters.}
    traits: [batchwise]
    shape: shape(input)
    kernel: encodings.encode_base64(input, pad)
    examples:
      - {args: {input: ["ab?", a], pad: true}, returns: [YWI_, "YQ=="]}

  DecodeBase64:
    summary: Reads strings that are written in web-safe base64, with or without padding.
    inputs:
      input: {type: string, description: "The codes, of any shape."}
    outputs:
      output: {type: string, description: "The strings that they stand for, in the same shape."}
    traits: [batchwise]
    shape: shape(input)
    kernel: encodings.decode_base64(input)
    examples:
      - {args: {input: [YWI_, "YQ=="]}, returns: ["ab?", a]}
    samples:
      - {input: [YWI_, YQ, ""]}

  DecodeRaw:
    summary: Reads the bytes of each string as a vector of numbers.
    inputs:
      bytes: {type: string, description: "The strings, of any shape. All must have the same length."}
    outputs:
      output: {type: out_type, description: "The numbers, in the shape of the strings with one more axis at the end."}
    attrs:
      out_type: {type: dtype, allowed: [floating, complex, signed, uint8, uint16, bool]}
      little_endian: *little_endian
    traits: [batchwise]
    shape: (*shape(bytes), None)
    kernel: encodings.decode_raw(bytes, out_type, little_endian)
    examples:
      - {args: {bytes: [AB, CD], out_type: uint8}, returns: [[65, 66], [67, 68]]}
    samples:
      - {bytes: [ABCDABCDABCDABCD, "@A@B@C@D@A@B@C@D"]}

  DecodePaddedRaw:
    summary: Cuts or pads each string to one length, and reads its bytes as a vector of numbers.
    inputs:
      input_bytes: {type: string, description: "The strings, of any shape."}
      fixed_length: {type: int32, static: true, description: "How many bytes to read of each, as a scalar. Those that a string lacks are zero."}
    outputs:
      output: {type: out_type, description: "The numbers, in the shape of the strings with one more axis at the end."}
    attrs:
      out_type: {type: dtype, allowed: [floating, signed, uint8, uint16]}
      little_endian: *little_endian
    traits: [batchwise]
    requires:
      rank(fixed_length) == 0 and fixed_length > 0: fixed_length must be a positive scalar
    shape: (*shape(input_bytes), fixed_length // out_type.itemsize)
    kernel: encodings.decode_padded_raw(input_bytes, int(fixed_length), out_type, little_endian)
    examples:
      - {args: {input_bytes: [A, BCD], fixed_length: 2, out_type: uint8}, returns: [[65, 0], [66, 67]]}
    samples:
      - {input_bytes: [ABCDABCDABCD, "@A"], fixed_length: 8}
