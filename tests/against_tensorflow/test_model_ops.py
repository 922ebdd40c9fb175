"""The ops of speech, text and older vision models, which have no recorded cases."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
from opwright_ops import raw

tf = pytest.importorskip("tensorflow")

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def texts(*items):
    return np.array([item.encode() if isinstance(item, str) else item for item in items], object)


WAV = raw.EncodeWav(floats(50, 2) / 2, 16000)
WORDS = texts("  Hello,  Wörld! ", "", "a,b;;c,", "ÉCOLE straße", "x" * 70, b"nul\0byte")
LSTM = {"cs_prev": floats(2, 4), "h_prev": floats(2, 4), "w": floats(7, 16), "b": floats(16)}
LSTM |= {"wci": floats(4), "wcf": floats(4), "wco": floats(4)}
# One image: the fused kernels of TensorFlow 2.21 give every image the result of the first.
FUSED = {"input": floats(1, 5, 4, 3), "paddings": [[0, 0], [1, 2], [2, 0], [0, 0]], "filter": floats(3, 2, 3, 2)}
FUSED |= {"strides": [1, 2, 1, 1], "padding": "SAME"}
WARPS = np.float32([[2.31, 0.4, -7.13, -0.52, 2.9, -6.3, 0.01, 0.02], [1, 0, 0.5, 0, 1, -1.5, 0, 0]])
RAGGED = {"values": floats(5, 2), "default_value": np.float32(9)}
SPLITS = {"row_partition_tensors": [np.int64([0, 2, 2, 5])], "row_partition_types": ["ROW_SPLITS"]}
ROW_IDS = {"row_partition_tensors": [np.int64(4), np.int64([0, 0, 2]), np.int64([0, 1, 1, 1, 2])]}
ROW_IDS |= {"row_partition_types": ["FIRST_DIM_SIZE", "VALUE_ROWIDS", "VALUE_ROWIDS"]}
BOXES = {"max_output_size_per_class": 3, "max_total_size": 12, "iou_threshold": 0.2, "score_threshold": 0.1}


def record(**features):
    example = tf.train.Example()
    for name, values in features.items():
        kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(values[0])]
        getattr(example.features.feature[name], kind).value.extend(values)
    return example.SerializeToString()


RECORDS = texts(record(x=[1.5, 2.5], n=[1, 2, 3, 4], s=[b"a"]), record(n=[5, 6], r=[7, 8]), record(s=[b"", b"c"]))
FEATURES = {"names": texts(), "sparse_keys": [b"s"], "sparse_types": ["string"], "dense_keys": [b"x", b"n"]}
FEATURES |= {"dense_defaults": [np.float32([7, 8]), np.int64(-1)], "dense_shapes": [[2], [None, 2]]}
RAGGED_FEATURES = {"ragged_keys": [b"r"], "ragged_value_types": ["int64"], "ragged_split_types": ["int32"]}

CALLS = [
    ("ParseExample", {"serialized": RECORDS, **FEATURES}),
    *(
        ("ParseExampleV2", {"serialized": s, "num_sparse": 1, **FEATURES, **RAGGED_FEATURES})
        for s in (RECORDS, RECORDS[0])
    ),
    ("RFFT3D", {"input": floats(2, 3, 4, 5), "fft_length": [2, 4, 5]}),
    ("IRFFT3D", {"input": np.fft.rfftn(floats(3, 4, 5)), "fft_length": [3, 4, 5]}),
    *(
        (
            "ScaleAndTranslate",
            {"images": floats(2, 9, 5, 2), "size": [5, 11], "scale": [0.45, 2.0], "translation": [0.3, -0.5]}
            | {"kernel_type": kind, "antialias": antialias},
        )
        for kind in ("lanczos1", "lanczos3", "lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic")
        for antialias in (False, True)
    ),
    ("EncodeWav", {"audio": np.float32([[0.5 / 32768, -2], [1, -1.5 / 32768]]), "sample_rate": 44100}),
    *(
        ("DecodeWav", {"contents": WAV, "desired_channels": c, "desired_samples": n})
        for c, n in [(-1, -1), (1, 9), (3, 60)]
    ),
    *(("AudioSpectrogram", {"input": floats(700, 2), "window_size": n, "stride": 160}) for n in (256, 480, 700, 701)),
    ("AudioSpectrogram", {"input": floats(9, 1), "window_size": 2, "stride": 5, "magnitude_squared": True}),
    ("Mfcc", {"spectrogram": floats(2, 3, 257) ** 2, "sample_rate": 16000}),
    ("Mfcc", {"spectrogram": floats(1, 3, 513) ** 2, "sample_rate": 8000, "lower_frequency_limit": 0.0}),
    ("LSTMBlockCell", {"x": floats(2, 3), **LSTM}),
    ("LSTMBlockCell", {"x": floats(2, 3), **LSTM, "use_peephole": True, "cell_clip": 0.5}),
    ("BlockLSTM", {"seq_len_max": np.int64(5), "x": floats(5, 2, 3), **LSTM, "use_peephole": True}),
    ("BlockLSTMV2", {"seq_len_max": np.int64(5), "x": floats(5, 2, 3), **LSTM}),
    (
        "GRUBlockCell",
        {"x": floats(2, 3), "h_prev": floats(2, 4), "w_ru": floats(7, 8), "w_c": floats(7, 4)}
        | {"b_ru": floats(8), "b_c": floats(4)},
    ),
    *(
        ("CTCGreedyDecoder", {"inputs": floats(9, 3, 3), "sequence_length": [9, 0, 5], **attrs})
        for attrs in ({}, {"merge_repeated": True}, {"blank_index": 0})
    ),
    ("FusedPadConv2D", {**FUSED, "mode": "REFLECT"}),
    ("FusedResizeAndPadConv2D", {**FUSED, "mode": "SYMMETRIC", "size": [7, 9], "resize_align_corners": True}),
    ("FusedResizeAndPadConv2D", {**FUSED, "mode": "REFLECT", "size": [7, 9]}),
    *(
        (
            "ImageProjectiveTransformV3",
            {"images": images, "transforms": WARPS, "output_shape": [7, 8], "fill_value": 3.0}
            | {"interpolation": interpolation, "fill_mode": mode},
        )
        for mode in ("CONSTANT", "REFLECT", "WRAP", "NEAREST")
        for interpolation, images in [("BILINEAR", floats(2, 4, 5, 2)), ("NEAREST", np.uint8(floats(2, 4, 5, 1) ** 2))]
    ),
    ("CombinedNonMaxSuppression", {"boxes": floats(2, 9, 1, 4), "scores": floats(2, 9, 3), **BOXES}),
    (
        "CombinedNonMaxSuppression",
        {"boxes": floats(2, 9, 3, 4), "scores": floats(2, 9, 3), **BOXES, "pad_per_class": True, "clip_boxes": False},
    ),
    ("SparseToDense", {"sparse_indices": 2, "output_shape": [4], "sparse_values": b"a", "default_value": b""}),
    ("SparseReshape", {"input_indices": [[0, 5], [3, 1]], "input_shape": [4, 6], "new_shape": [2, -1, 3]}),
    (
        "SparseFillEmptyRows",
        {"indices": [[3, 1], [1, 2], [3, 0]], "values": floats(3), "dense_shape": [5, 3], "default_value": 7.0},
    ),
    ("RaggedRange", {"starts": np.int32([0, 5, 9]), "limits": np.int32(4), "deltas": np.int32([3, 1, -2])}),
    ("RaggedRange", {"starts": np.float32(0), "limits": np.float32([1, 0.5]), "deltas": np.float32(0.3)}),
    *(("RaggedTensorToTensor", {"shape": np.int64(s), **RAGGED, **SPLITS}) for s in (-1, [2, 4, -1], [5, 1, 2])),
    *(("RaggedTensorToTensor", {"shape": np.int64(s), **RAGGED, **ROW_IDS}) for s in (-1, [-1, 1, 2, 2])),
    *((op, {"input": WORDS[:-1], "encoding": code}) for op in ("StringLower", "StringUpper") for code in ("", "utf-8")),
    *(
        (
            "StringNGrams",
            {"data": WORDS, "data_splits": np.int64([0, 4, 4, 5, 6]), "ngram_widths": widths, "pad_width": pads}
            | {"separator": "|", "left_pad": "<", "right_pad": ">", "preserve_short_sequences": True},
        )
        for widths, pads in [([1, 3], 0), ([3], 0), ([2, 3], -1), ([5], 1)]
    ),
    *(
        (
            "RaggedBincount",
            {"splits": [0, 3, 3, 5], "values": [1, 1, 9, 0, 2], "size": 4, "weights": w, "binary_output": b},
        )
        for w, b in [(floats(5), False), (floats(0), False), (floats(0), True)]
    ),
    ("ShardedFilename", {"basename": "part", "shard": 3, "num_shards": 12}),
    ("StringStrip", {"input": WORDS}),
    ("StringLength", {"input": WORDS, "unit": "UTF8_CHAR"}),
    ("StringJoin", {"inputs": [WORDS, b"!", WORDS], "separator": "é"}),
    *(
        ("ReduceJoin", {"inputs": WORDS.reshape(2, 1, 3), "reduction_indices": axes})
        for axes in ([0, 2], [2, 0], -1, [])
    ),
    *(("StringSplit", {"input": WORDS, "delimiter": d, "skip_empty": s}) for d in ("", ",; ") for s in (False, True)),
    *(("StringSplitV2", {"input": WORDS, "sep": sep, "maxsplit": n}) for sep in ("", ",", ";;") for n in (-1, 0, 1)),
    ("StringToHashBucketFast", {"input": WORDS, "num_buckets": 2**62 + 1}),
    *(
        ("StaticRegexReplace", {"input": WORDS, "pattern": pattern, "rewrite": rewrite, "replace_global": everywhere})
        for pattern, rewrite in [(r"\p{Lu}", r"<\0>"), ("l*", "-"), (r"(a)|(\w)", r"\2\\\1"), ("^|$", "#")]
        for everywhere in (False, True)
    ),
    ("StaticRegexFullMatch", {"input": WORDS, "pattern": r"\pL+ .*e|"}),
    *(
        ("AsString", {"input": floats(4) * 1e5, **a})
        for a in ({}, {"scientific": True}, {"shortest": True, "width": 9})
    ),
    ("AsString", {"input": np.int64([-3, 2**40]), "width": 5, "fill": "0"}),
    ("AsString", {"input": np.complex64([1 - 2j]), "precision": 1}),
    ("AsString", {"input": [True, False]}),
    ("StringToNumber", {"string_tensor": texts(" 1.5 ", "-inf", "1e50", "+.5")}),
    ("StringToNumber", {"string_tensor": texts("-7", " 2147483647"), "out_type": "int32"}),
    ("StringFormat", {"inputs": [np.arange(28).reshape(2, 7, 2), b"a", texts("b"), 0.5], "template": "%s, %s%s %s"}),
]


@pytest.mark.parametrize(("op", "arguments"), CALLS, ids=[op for op, _ in CALLS])
def test_values(op, arguments):
    ours, theirs = (tf.nest.flatten(getattr(ops, op)(**arguments)) for ops in (raw, tf.raw_ops))
    for mine, expected in zip(ours, theirs, strict=True):
        assert expected.dtype == tf.as_dtype(np.asarray(mine).dtype)
        if expected.dtype.is_floating or expected.dtype.is_complex:
            assert_allclose(mine, expected, rtol=1e-4, atol=2e-5, strict=True)
        else:
            assert_array_equal(np.asarray(mine, object), np.asarray(expected.numpy(), object), strict=True)


def test_block_lstm_gradient():
    x = floats(5, 2, 3)

    def outputs(ops, x):
        return ops.BlockLSTM(seq_len_max=np.int64(5), x=x, **LSTM, cell_clip=-1.0, use_peephole=True).h

    with tf.GradientTape() as tape:
        tape.watch(watched := tf.constant(x))
        h = outputs(tf.raw_ops, watched)
    assert_allclose(ow.jit(ow.grad(lambda x: outputs(raw, x).sum()))(x), tape.gradient(h, watched), atol=1e-5)


def test_a_text_model_with_a_vocabulary_file(tmp_path):
    (words := tmp_path / "words.txt").write_text("the\ncat\nsat\n")
    model = tf.Module()
    vocabulary = tf.lookup.TextFileInitializer(str(words), tf.string, -2, tf.int64, -1)
    model.table = tf.lookup.StaticVocabularyTable(vocabulary, num_oov_buckets=4)
    model.vectors = tf.Variable(floats(7, 3))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def embed(text):
        tokens = tf.strings.split(tf.strings.regex_replace(tf.strings.lower(text), "[[:punct:]]", ""))
        ids = tf.ragged.map_flat_values(model.table.lookup, tokens)
        mean = tf.nn.safe_embedding_lookup_sparse(model.vectors, tf.sparse.from_dense(ids.to_tensor(-1) + 1))
        return {"ids": ids.to_tensor(), "mean": mean}

    tf.saved_model.save(model, tmp_path / "model", signatures=embed)
    text = texts("The cat, the CAT!", "", "sat the")
    ours, theirs = ow.load(tmp_path / "model").signatures["serving_default"](text=text), embed(tf.constant(text))
    assert_array_equal(ours["ids"], theirs["ids"])
    assert_allclose(ours["mean"], theirs["mean"], atol=1e-6)
