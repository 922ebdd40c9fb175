category: io
imports:
  kernels: opwright.kernels.io.checkpoints
  checkpoint_writing: opwright.formats.checkpoint_writing
shared:
  - &prefix
    type: string
    path: write
    description: "The path that the checkpoint's files start with, before `.index` and `.data-*`, a scalar."
  - &slices
    type: string
    static: true
    description: |
      Per tensor, an empty string for all of it, or its whole shape and then per axis `start,length` or `-` for all.
      So `4 6 0,2:-` is the first two rows of a 4 by 6 matrix.
  - &round_trip |
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_v2(f"{folder}/model", ["w"], [""], [[1.0, 2.0, 3.0]])
    ...     restore_v2(f"{folder}/model", ["w"], ["3 1,2"], ["float64"])
    [array([2., 3.])]
ops:
  SaveV2:
    summary: Writes named tensors to a checkpoint in TensorFlow's format.
    description: A save that fails or is killed leaves either the earlier checkpoint at that prefix or the new one, whole.
    inputs:
      prefix: *prefix
      tensor_names: {type: string, description: A vector of each tensor's name in the checkpoint.}
      shape_and_slices: *slices
      tensors: {type: dtypes, description: "The arrays to write, one for each name. Each has any shape, or that of its slice."}
    attrs:
      dtypes: {type: "list[dtype]", minimum: 1}
    traits: [stateful]
    requires:
      size(prefix) == 1: there must be one prefix
      shape(tensor_names) == shape(shape_and_slices) == (len(dtypes),): there must be one name and one slice per tensor
    kernel: kernels.save(prefix, tensor_names, shape_and_slices, tensors)
    examples:
      - doctest: *round_trip
    samples: opwright.samples.io.checkpoints:save

  RestoreV2:
    summary: Reads named tensors from a checkpoint in TensorFlow's format.
    description: Any slice can be read, however the tensor was sliced when it was saved. Checksums are verified.
    inputs:
      prefix: {<<: *prefix, path: read}
      tensor_names: {type: string, description: A vector of each tensor's name in the checkpoint.}
      shape_and_slices: *slices
    outputs:
      tensors: {type: dtypes, description: "For each name, the tensor in the shape that it was saved with, or the slice of it that was asked for."}
    attrs:
      dtypes: {type: "list[dtype]", minimum: 1, description: The dtypes that the tensors were saved with.}
    traits: [stateful, reads_state]
    requires:
      size(prefix) == 1: there must be one prefix
      shape(tensor_names) == shape(shape_and_slices) == (len(dtypes),): there must be one name and one slice per dtype
    shape: kernels.restored_shapes(shape_and_slices)
    kernel: kernels.restore(prefix, tensor_names, shape_and_slices, dtypes)
    examples:
      - doctest: *round_trip
    samples: opwright.samples.io.checkpoints:restore

  MergeV2Checkpoints:
    summary: Joins checkpoints into one, of which their data files become the shards.
    description: They may hold different slices of a tensor, but not the same tensor. They are removed afterwards.
    inputs:
      checkpoint_prefixes: {type: string, path: write, description: A vector of the prefixes of the checkpoints to join.}
      destination_prefix: *prefix
    attrs:
      delete_old_dirs: {type: bool, default: true, description: "Whether to remove their folders too, if that leaves them empty."}
      allow_missing_files: {type: bool, default: false, description: Whether to skip a prefix that has no checkpoint.}
    traits: [stateful]
    requires:
      rank(checkpoint_prefixes) == 1 and size(destination_prefix) == 1: there must be a vector of prefixes, and one destination
    kernel: checkpoint_writing.merge_checkpoints(checkpoint_prefixes.tolist(), destination_prefix.item(), delete_old_dirs, allow_missing_files)
    examples:
      - doctest: |
          >>> import tempfile
          >>> with tempfile.TemporaryDirectory() as folder:
          ...     save_v2(f"{folder}/a", ["w"], ["2 0,1"], [[1.0]])
          ...     save_v2(f"{folder}/b", ["w"], ["2 1,1"], [[2.0]])
          ...     merge_v2_checkpoints([f"{folder}/a", f"{folder}/b"], f"{folder}/model")
          ...     restore_v2(f"{folder}/model", ["w"], [""], ["float64"])
          [array([1., 2.])]
    samples: opwright.samples.io.checkpoints:merge
