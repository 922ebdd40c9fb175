category: lookup
imports:
  vocabularies: opwright.kernels.lookup.vocabularies
ops:
  InitializeTableFromTextFileV2: &initialize_table_from_text_file_v2
    summary: Fills a table from the lines of a text file, such as a vocabulary.
    description: A key or a value is a column of its line by number, the whole line for -2, or the line's number for -1.
    inputs:
      table_handle: {type: resource, description: The table to fill.}
      filename: {type: string, path: read, description: "The path of the file, a scalar."}
    attrs:
      key_index: {type: int, minimum: -2}
      value_index: {type: int, minimum: -2}
      vocab_size: {type: int, default: -1, minimum: -1, description: How many lines to read; -1 for all.}
      delimiter: {type: string, default: "\t", description: The character between columns.}
      offset: {type: int, default: 0, description: 'What is added to line numbers, and to the numbers in int32 columns.'}
    traits: [stateful]
    requires:
      rank(filename) == 0 and len(delimiter) == 1: the file name must be a scalar, and the delimiter one character
    kernel: vocabularies.fill_from_file(table_handle, filename.item(), (key_index, value_index), vocab_size, delimiter, offset)
    examples:
      - doctest: |
          >>> import pathlib, tempfile
          >>> table = hash_table_v2("string", "int64")
          >>> with tempfile.TemporaryDirectory() as folder:
          ...     _ = (path := pathlib.Path(folder, "words.txt")).write_text("cat\ndog\n")
          ...     initialize_table_from_text_file_v2(table, str(path), -2, -1)
          >>> lookup_table_find_v2(table, ["dog"], -1)
          array([1])
    samples: opwright.samples.lookup.vocabularies:from_file

  InitializeTableFromTextFile:
    <<: *initialize_table_from_text_file_v2
    summary: Does what `InitializeTableFromTextFileV2` does, under the name that early graphs use.
