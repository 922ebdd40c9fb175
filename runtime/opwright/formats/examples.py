"""`tf.train.Example`: a record of named lists, which many serving signatures take as their input.

A `tf.train.SequenceExample` adds named sequences of such lists.
"""

from opwright.formats.schema import compile_schema

_MESSAGES = {
    "Example": {1: "Features features"},
    "SequenceExample": {1: "Features context", 2: "FeatureLists feature_lists"},
    "FeatureLists": {1: "map<string, FeatureList> feature_list"},
    "FeatureList": {1: "repeated Feature feature"},
    "Features": {1: "map<string, Feature> feature"},
    "Feature": {
        1: "oneof kind BytesList bytes_list",
        2: "oneof kind FloatList float_list",
        3: "oneof kind Int64List int64_list",
    },
    "BytesList": {1: "repeated bytes value"},
    "FloatList": {1: "repeated float value"},
    "Int64List": {1: "repeated int64 value"},
}

Example, SequenceExample = map(compile_schema(_MESSAGES, {}), ("Example", "SequenceExample"))
