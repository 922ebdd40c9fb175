"""`tf.train.Example`: a record of named lists, which many serving signatures take as their input.

A `tf.train.SequenceExample` adds named sequences of such lists.
"""

from opwright.formats.schema import compile_schema

_MESSAGES = {
    "Example": {1: "Features features"},
    "SequenceExample": {1: "Features context", 2: "FeatureLists feature_lists"},
    "FeatureLists": {1: "map<string, FeatureList> feature_list"},
    # The steps stay serialized, so that a reader can join them and parse them as one `MergedFeatures`.
    "FeatureList": {1: "repeated bytes feature"},
    "MergedFeatures": {1: "BytesList bytes_list", 2: "FloatList float_list", 3: "Int64List int64_list"},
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

_find_class = compile_schema(_MESSAGES, {})
Example, SequenceExample, MergedFeatures = map(_find_class, ("Example", "SequenceExample", "MergedFeatures"))
