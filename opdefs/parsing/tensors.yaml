category: parsing
shared:
  - &storable {type: dtype, allowed: [number, bool, string]}
ops:
  SerializeTensor:
    summary: Writes an array as a serialized `TensorProto`.
    inputs:
      tensor: {type: T, description: "The array, of any shape."}
    outputs:
      serialized: {type: string, description: "The message, as a scalar."}
    attrs: {T: *storable}
    shape: ()
    kernel: opwright.kernels.parsing.tensors:serialize_tensor
    examples:
      - doctest: &round_trip |
          >>> parse_tensor(serialize_tensor([[1.5, 2.0]]), "float64").tolist()
          [[1.5, 2.0]]

  ParseTensor:
    summary: Reads an array from a serialized `TensorProto`.
    description: An array of more than 2 GiB is refused.
    inputs:
      serialized: {type: string, description: "The message, as a scalar."}
    outputs:
      output: {type: out_type, description: "The array, in the shape that the message gives."}
    attrs:
      out_type: {<<: *storable, description: The dtype that the message must hold.}
    requires:
      rank(serialized) == 0: the message must be a scalar
    kernel: opwright.kernels.parsing.tensors:parse_tensor
    examples:
      - doctest: *round_trip
    samples: opwright.samples.parsing.tensors:tensor
