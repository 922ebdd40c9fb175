category: parsing
ops:
  DecodeCSV:
    summary: Splits records of comma-separated values into one array for each column.
    description: A field with a quote or a line break must be quoted, with its own quotes doubled. Numbers may have spaces around them.
    inputs:
      records: {type: string, description: "The records, of any shape, without their line endings."}
      record_defaults: {type: OUT_TYPE, description: "For each column, the one value that stands in for an empty field, or an empty vector if it is required."}
    outputs:
      output: {type: OUT_TYPE, description: "The columns, each in the shape of `records` and the dtype of its default."}
    attrs:
      OUT_TYPE: {type: "list[dtype]", allowed: [float32, float64, int32, int64, string], minimum: 1}
      field_delim: {type: string, default: ",", description: The byte between fields.}
      use_quote_delim: {type: bool, default: true, description: Whether double quotes enclose a field or are ordinary characters.}
      na_value: {type: string, default: "", description: A text that counts as an empty field.}
      select_cols: {type: "list[int]", default: [], description: "The columns to read, in rising order. By default it is all of them."}
    traits: [quiet]
    requires:
      all(rank(default) <= 1 and size(default) <= 1 for default in record_defaults): each default must be one value or an empty vector
      len(select_cols) in (0, len(record_defaults)): each selected column must have a default
      all(before < after for before, after in zip((-1, *select_cols)[:-1], select_cols)): select_cols must rise from zero or more
    shape: shape(records)
    kernel: opwright.kernels.parsing.csv:decode_csv
    examples:
      - doctest: |
          >>> decode_csv(['1,"a,b"', ",c"], [7, ""])
          [array([1, 7]), array([b'a,b', b'c'], dtype=object)]
    samples:
      - {records: ['1,"2"', ",4"], record_defaults: [{shape: []}, {shape: [0]}], field_delim: ",", use_quote_delim: true, select_cols: []}
      - {records: ['1;";2'], record_defaults: [{shape: []}, {shape: [0]}], field_delim: ";", use_quote_delim: false, select_cols: [0, 2]}
