category: io
imports:
  kernels: opwright.kernels.io.confinement
ops:
  ConfinedPath:
    summary: Returns `path` if a loaded model may open it, and otherwise fails.
    description: |
      `opwright.load` puts this before each op that takes a path. A path is allowed if it was fed to the call that is
      running, or if it lies inside one of `folders` once links are followed.
    inputs:
      path: {type: string, description: "The paths to check, in any shape."}
    outputs:
      allowed: {type: string, description: "The same paths, in the same shape."}
    attrs:
      folders: {type: "list[string]", description: "Absolute paths without links. A path that is written to has none."}
    traits: [stateful, reads_state, extension]
    shape: shape(path)
    kernel: kernels.check_paths(path, folders)
    decomposition: Identity(path)
    samples:
      - {path: /models/a, folders: {value: [/models]}}
      - {path: [/models/a, /models/b/../c], folders: {value: [/models]}}
    python: {hidden: true}
    examples:
      - {args: {path: [/models/words.txt], folders: [/models]}, returns: [/models/words.txt]}
