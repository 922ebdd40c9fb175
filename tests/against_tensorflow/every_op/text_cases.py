"""Cases for strings, printing, records and audio. test_model_ops.py has the oddities of each format."""

import numpy as np
import tensorflow as tf

from tests.against_tensorflow.every_op.judging import FINITE, LARGEST, case

WORDS = np.array([word.encode() for word in ("  Hello,  Wörld! ", "", "a,b;;c,", "ÉCOLE", "x" * 70, "\tb")], object)


def draw_words(draw):
    return WORDS[draw.indices(len(WORDS), draw.rows * 4)]


def take_words(*calls):
    def run(op, draw):
        for arguments in calls:
            op(draw_words(draw), *arguments)

    return run


case("StringLower StringUpper", dtypes="string")(take_words([], ["utf-8"]))
case("StringStrip", dtypes="string")(take_words([]))
case("StringLength", dtypes="string")(take_words([], ["UTF8_CHAR"]))
case("StringSplit", dtypes="string")(take_words([",; "], [",", False]))
case("StringSplitV2", dtypes="string")(take_words([""], [",", 1]))
case("StringToHashBucketFast", dtypes="string")(take_words([1000]))
case("StaticRegexReplace", dtypes="string")(take_words([r"\p{Lu}", r"<\0>"], ["l+", "", False]))
case("StaticRegexFullMatch", dtypes="string")(take_words([r"\pL+|"]))


@case("StringJoin", dtypes="string")
def join(op, draw):
    op([draw_words(draw), "!", draw_words(draw)], "é")


@case("ReduceJoin", dtypes="string")
def join_along(op, draw):
    for axes in (0, [1, 0]):
        op(draw_words(draw).reshape(-1, 4), axes, separator="|")


@case("StringNGrams", dtypes="string")
def make_ngrams(op, draw):
    splits = np.concatenate([[0], np.sort(draw.indices(draw.rows * 4, draw.rows)), [draw.rows * 4]])
    op(draw_words(draw), splits, "|", (1, 3), "<", ">", -1, True)


@case("ShardedFilename", dtypes="string")
def name_shard(op, draw):
    op("part", draw.rows, draw.columns)


@case("AsString", dtypes="float32 float64 int32 int64 bool complex64")
def write_numbers(op, draw):
    op(draw(draw.rows, 4, low=-999, high=999))


@case("StringToNumber", dtypes="float32 float64 int32 int64")
def read_numbers(op, draw):
    op(draw(draw.rows, 4, low=-999, high=999).astype(bytes).astype(object), draw.dtype)


@case("StringFormat", dtypes="float32 float64 float16 bfloat16 int32 bool")
def format_arrays(op, draw):
    op([draw(), draw.scalar(1)], "%s and %s")


@case("Print", dtypes="float32 int32")
def print_and_pass(op, draw):
    op(draw(), [draw()])


def draw_record(draw):
    record = tf.train.Example()
    features = record.features.feature
    if draw.indices(3):
        features["x"].float_list.value.extend(draw.floats(2))
    features["n"].int64_list.value.extend(draw.indices(99, draw.indices(4)))
    features["s"].bytes_list.value.extend(WORDS[: draw.indices(3)])
    return record.SerializeToString()


@case("ParseExample ParseExampleV2", dtypes="string")
def parse(op, draw):
    features = {"names": WORDS[:0], "sparse_keys": ["s"], "sparse_types": ["string"], "dense_keys": ["x", "n"]}
    features |= {"dense_defaults": [np.float32([7, 8]), np.array(-1)], "dense_shapes": [[2], [None]]}
    if op.takes("ragged_keys"):
        features |= {"num_sparse": 1, "ragged_keys": ["r"], "ragged_value_types": ["int64"]}
        features |= {"ragged_split_types": ["int32"]}
    op(np.array([draw_record(draw) for _ in range(draw.rows)], object), **features)


@case("EncodeWav DecodeWav", special=FINITE, dtypes="float32")
def encode_and_decode(op, draw):
    op.DecodeWav(op.EncodeWav(draw(draw.rows * draw.side, 2, low=-1.2, high=1.2), 16000))


@case("AudioSpectrogram", ulps=8, floor=LARGEST, special=FINITE, dtypes="float32")
def spectrogram(op, draw):
    for is_squared in (False, True):
        op(draw(draw.rows * draw.side, 2), draw.side * 3, draw.side, is_squared)


@case("Mfcc", ulps=8, floor=LARGEST, special=None, dtypes="float32")
def mfcc(op, draw):
    op(draw(2, draw.rows, 257, low=0), 16000)


DAMAGED = [b"a\xe2\x82b\xff\xf0\x80\x80\xed\xa0\x80\xc3", b"\xef\xbb\xbfa\x01\x7f\xef\xbf\xbd\0", "😀€".encode()]
WIDE = [b"\0\0\0a", b"\xd8\0\0a\0", b"\xd8\x3d\xde\0\0a", b""]
FAULTS = ({}, {"errors": "ignore"}, {"replacement_char": 63, "replace_control_characters": True})

case("StringToHashBucket", dtypes="string")(take_words([1000], [2**63 - 1]))
case("StringToHashBucketStrong", dtypes="string")(take_words([1000, (1, 2)], [2**63 - 1, (-5, 2**62)]))
case("RegexReplace", dtypes="string")(take_words([r"(\p{Lu})", r"<\1>"], ["l*", "-", False]))
case("RegexFullMatch", dtypes="string")(take_words([r"\pL+|"]))


@case("UnicodeDecode UnicodeDecodeWithOffsets UnicodeTranscode", dtypes="string")
def decode_text(op, draw):
    outputs = ("UTF-8", "UTF-16-BE", "UTF-32-BE")
    for encoding, texts in (("UTF-8", DAMAGED), ("windows-1252", DAMAGED), ("US-ASCII", DAMAGED), ("UTF-16", WIDE)):
        known = np.array([*texts, *WORDS[:2]], object)
        for faults, output in zip(FAULTS, outputs, strict=True):
            more = {"output_encoding": output} if op.takes("output_encoding") else {}
            op(known[draw.indices(len(known), draw.rows, 2)], encoding, **faults, **more)
    for marked in (b"\xff\xfea\0b\0", b"\xfe\xff\0a"):  # TensorFlow sees a mark only in a call's first string.
        op(np.array([marked], object), "UTF-16", **more)


@case("UnicodeEncode", dtypes="int32")
def encode_text(op, draw):
    codes = np.int32([0, 97, 0xE9, 0xD800, 0xFFFE, 0x1F600, 0x110000, -1])[draw.indices(8, draw.rows * 3)]
    for encoding, faults in zip(
        ("UTF-8", "UTF-16-BE", "UTF-32-BE"), (*FAULTS[:2], {"replacement_char": 63}), strict=True
    ):
        op(codes, np.arange(draw.rows + 1) * 3, encoding, **faults)


@case("Substr", dtypes="int32 int64")
def take_parts(op, draw):
    texts = WORDS[[0, 2, 3, 4]][draw.indices(4, draw.rows, 3)]
    for unit in ("BYTE", "UTF8_CHAR"):
        for start, length in ((0, 2), (5, 1), (-2, 9), (-3, 2), (1, -1)):
            op(texts, draw.scalar(start), draw.scalar(length), unit)
        for shape in ((3,), (draw.rows, 3)):
            op(texts, draw.plain(*shape), draw.plain(*shape, low=0, high=7), unit)


@case("UnsortedSegmentJoin", dtypes="string")
def join_segments(op, draw):
    for shape in ((draw.rows,), (draw.rows, 4)):
        op(draw_words(draw).reshape(-1, 4), draw.indices(5, *shape), 6, "|")
