category: io
ops:
  ReadFile:
    summary: Reads the whole of a file.
    inputs:
      filename: {type: string, path: read, description: "The path, as a scalar."}
    outputs:
      contents: {type: string, description: "The file's bytes, as a scalar."}
    traits: [stateful, reads_state]
    requires: &scalar_path
      rank(filename) == 0: the path must be a scalar
    shape: ()
    kernel: opwright.kernels.io.files:read_file
    examples:
      - doctest: &round_trip |
          >>> write_file("greeting.txt", "hello")
          >>> read_file("greeting.txt").item()
          b'hello'
    samples: opwright.samples.io.files:file

  WriteFile:
    summary: Writes a file, whole or not at all, and makes its folder if need be.
    inputs:
      filename: {type: string, path: write, description: "The path, as a scalar."}
      contents: {type: string, description: "The bytes to write, as a scalar."}
    traits: [stateful]
    requires:
      <<: *scalar_path
      rank(contents) == 0: the contents must be a scalar
    kernel: opwright.kernels.io.files:write_file
    examples:
      - doctest: *round_trip
    samples: opwright.samples.io.files:new_file
