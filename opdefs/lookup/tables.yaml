category: lookup
imports:
  tables: opwright.kernels.lookup.tables
shared:
  - &table_handle {type: resource, description: "The table, a scalar from an op such as `HashTableV2`."}
  - &keys {type: Tin, description: "The keys, in any shape."}
  - &key {type: dtype, allowed: [int32, int64, string]}
  - &value {type: dtype, allowed: [bool, int32, int64, float32, float64, string]}
  - &table
    outputs:
      table_handle: {type: resource, description: "The handle by which other ops use the table, a scalar."}
    attrs: &table_attrs
      container: {type: string, default: "", description: The namespace of `shared_name`.}
      shared_name: {type: string, default: "", description: "Calls with one name give one table; without a name, each makes a new one."}
      use_node_name_sharing: {type: bool, default: false, description: It has no effect.}
      key_dtype: *key
      value_dtype: *value
    traits: [stateful]
    shape: holding(value_dtype, ())
  - &write
    inputs:
      table_handle: *table_handle
      keys: *keys
      values: {type: Tout, description: "A value for each key: the shape of `keys`, and then that of one value."}
    attrs: {Tin: *key, Tout: *value}
    traits: [stateful]
  - &vocabulary
    - doctest: |
        >>> table = hash_table_v2("string", "int64")
        >>> lookup_table_import_v2(table, ["cat", "dog"], [1, 2])
        >>> lookup_table_find_v2(table, ["dog", "eel"], -1)
        array([ 2, -1])
  - &counts
    - doctest: |
        >>> table = mutable_hash_table_v2("int64", "float64")
        >>> lookup_table_insert_v2(table, [7, 8], [0.5, 1.5])
        >>> lookup_table_remove_v2(table, [7])
        >>> int(lookup_table_size_v2(table))
        1
        >>> lookup_table_export_v2(table, "int64", "float64").values
        array([1.5])
ops:
  HashTableV2: &hash_table_v2
    <<: *table
    summary: Makes a table from keys to values, which is filled once and then only read.
    description: A lookup before it is filled is an error.
    kernel: tables.Table(key_dtype, value_dtype, is_mutable=False).share(container, shared_name)
    examples: *vocabulary

  MutableHashTableV2: &mutable_hash_table_v2
    <<: *table
    summary: Makes an empty table from keys to values, which can be changed.
    kernel: tables.Table(key_dtype, value_dtype, is_mutable=True).share(container, shared_name)
    examples: *counts

  MutableHashTableOfTensorsV2: &mutable_hash_table_of_tensors_v2
    <<: *table
    summary: Makes an empty table from keys to vectors, which can be changed.
    attrs:
      <<: *table_attrs
      value_shape: {type: shape, default: [], description: "The shape of one value, `[length]`."}
    shape: holding(value_dtype, value_shape)
    kernel: tables.Table(key_dtype, value_dtype, is_mutable=True, value_shape=value_shape).share(container, shared_name)
    examples:
      - doctest: |
          >>> table = mutable_hash_table_of_tensors_v2("string", "int64", value_shape=[2])
          >>> lookup_table_insert_v2(table, ["cat"], [[1, 2]])
          >>> lookup_table_find_v2(table, ["cat", "dog"], [0, 0]).tolist()
          [[1, 2], [0, 0]]
    samples:
      - {value_shape: {value: [2]}, shared_name: ""}

  LookupTableImportV2: &lookup_table_import_v2
    <<: *write
    summary: Makes these keys and values the whole of a table.
    description: A table from `HashTableV2` takes the same contents again, but no others.
    kernel: tables.as_table(table_handle).fill(keys, values)
    examples: *vocabulary
    samples: opwright.samples.lookup.tables:fill

  InitializeTableV2: &initialize_table_v2
    <<: *write
    summary: Fills a table with these keys and values.
    description: It is `LookupTableImportV2` under the name that older graphs use.
    inputs:
      table_handle: *table_handle
      keys: {type: Tkey, description: "The keys, in any shape."}
      values: {type: Tval, description: "A value for each key, in the shape of `keys`."}
    attrs: {Tkey: *key, Tval: *value}
    kernel: tables.as_table(table_handle).fill(keys, values)
    examples:
      - doctest: |
          >>> table = hash_table_v2("int64", "string")
          >>> initialize_table_v2(table, [1], ["cat"])
          >>> lookup_table_find_v2(table, [1], "?")
          array([b'cat'], dtype=object)
    samples: opwright.samples.lookup.tables:fill

  LookupTableInsertV2: &lookup_table_insert_v2
    <<: *write
    summary: Sets the values of some keys in a mutable table.
    kernel: tables.as_table(table_handle).insert(keys, values)
    examples: *counts
    samples: opwright.samples.lookup.tables:insert

  LookupTableRemoveV2:
    summary: Takes some keys out of a mutable table.
    description: A key that it lacks is ignored.
    inputs: {table_handle: *table_handle, keys: *keys}
    attrs: {Tin: *key}
    traits: [stateful]
    kernel: tables.as_table(table_handle).remove(keys)
    examples: *counts
    samples: opwright.samples.lookup.tables:remove

  LookupTableFindV2: &lookup_table_find_v2
    summary: Gives a table's value for each key, or a default where it has none.
    inputs:
      table_handle: *table_handle
      keys: *keys
      default_value: {type: Tout, description: "The value of a key that the table lacks: a scalar or one value for all keys, or an array in the shape of the result."}
    outputs:
      values: {type: Tout, description: "The value of each key: the shape of `keys`, and then that of one value."}
    attrs: {Tin: *key, Tout: {<<: *value, default: contents(table_handle)}}
    traits: [stateful, reads_state]
    shape: shape(keys) + shape(contents(table_handle))
    kernel: tables.as_table(table_handle).find(keys, default_value)
    gradient:
      table_handle: none
    examples: *vocabulary
    samples: opwright.samples.lookup.tables:find

  LookupTableSizeV2: &lookup_table_size_v2
    summary: Counts the keys of a table.
    inputs: {table_handle: *table_handle}
    outputs:
      size: {type: int64, description: "The number of keys, a scalar."}
    traits: [stateful, reads_state]
    shape: ()
    kernel: len(tables.as_table(table_handle))
    examples: *counts
    samples: opwright.samples.lookup.tables:size

  LookupTableExportV2: &lookup_table_export_v2
    summary: Lists the keys and the values of a table.
    description: They come in the order in which the keys were added.
    inputs: {table_handle: *table_handle}
    outputs:
      keys: {type: Tkeys, description: "Every key, `[size]`."}
      values: {type: Tvalues, description: "The value of each key: `[size]`, and then the shape of one value."}
    attrs: {Tkeys: *key, Tvalues: *value}
    traits: [stateful, reads_state]
    shape:
      keys: (None, *shape(contents(table_handle)))[:1]
      values: (None, *shape(contents(table_handle)))
    kernel: tables.as_table(table_handle).export(Tkeys, Tvalues)
    gradient: none
    examples: *counts
    samples: opwright.samples.lookup.tables:export

  HashTable:
    <<: *hash_table_v2
    summary: Does what `HashTableV2` does, under the name that early graphs use.

  MutableHashTable:
    <<: *mutable_hash_table_v2
    summary: Does what `MutableHashTableV2` does, under the name that early graphs use.

  MutableHashTableOfTensors:
    <<: *mutable_hash_table_of_tensors_v2
    summary: Does what `MutableHashTableOfTensorsV2` does, under the name that early graphs use.

  InitializeTable:
    <<: *initialize_table_v2
    summary: Does what `InitializeTableV2` does, under the name that early graphs use.

  LookupTableImport:
    <<: *lookup_table_import_v2
    summary: Does what `LookupTableImportV2` does, under the name that early graphs use.

  LookupTableInsert:
    <<: *lookup_table_insert_v2
    summary: Does what `LookupTableInsertV2` does, under the name that early graphs use.

  LookupTableFind:
    <<: *lookup_table_find_v2
    summary: Does what `LookupTableFindV2` does, under the name that early graphs use.

  LookupTableSize:
    <<: *lookup_table_size_v2
    summary: Does what `LookupTableSizeV2` does, under the name that early graphs use.

  LookupTableExport:
    <<: *lookup_table_export_v2
    summary: Does what `LookupTableExportV2` does, under the name that early graphs use.
