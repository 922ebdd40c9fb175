"""TensorFlow.js graph models."""

import base64
import json
import pickle

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

import opwright as ow
from opwright_gen.cli import main

WEIGHTS = np.float32([1.5, -2, 4])
STORED = WEIGHTS.tobytes()


def constant(name, dtype, *shape):
    tensor = {"dtype": dtype, "tensorShape": {"dim": [{"size": str(size)} for size in shape]}}
    return {"name": name, "op": "Const", "attr": {"dtype": {"type": dtype}, "value": {"tensor": tensor}}}


def placeholder(name, dtype):
    return {"name": name, "op": "Placeholder", "attr": {"dtype": {"type": dtype}}}


def scaling_model(**weight):
    nodes = [
        placeholder("x", "DT_FLOAT"),
        constant("w", "DT_FLOAT", 3),
        {"name": "y", "op": "Mul", "input": ["x", "w"]},
    ]
    weights = [{"name": "w", "shape": [3], "dtype": "float32", **weight}]
    return {
        "modelTopology": {"node": nodes},
        "signature": {"inputs": {"x": {"name": "x:0"}}, "outputs": {"scaled": {"name": "y:0"}}},
        "weightsManifest": [{"paths": ["one.bin", "two.bin"], "weights": weights}],
    }


@pytest.fixture
def write(tmp_path):
    def write(model, data=STORED, encoding="utf-8"):
        (folder := tmp_path / "model").mkdir(exist_ok=True)
        (folder / "model.json").write_text(json.dumps(model, indent=1), encoding, newline="\r\n")
        (folder / "one.bin").write_bytes(data[:3])
        (folder / "two.bin").write_bytes(data[3:])
        return folder

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_weight_may_span_shards(write, encoding):
    folder = write(scaling_model(), encoding=encoding)
    for model in (ow.load(folder), pickle.loads(pickle.dumps(ow.load(folder / "model.json")))):
        assert_array_equal(model.signatures["serving_default"](x=2.0)["scaled"], 2 * WEIGHTS, strict=True)


@pytest.mark.parametrize(
    ("quantization", "stored"),
    [
        ({"dtype": "uint8", "min": -2, "scale": 0.5}, np.uint8([7, 0, 12])),
        ({"dtype": "uint16", "min": -2, "scale": 2**-10}, np.uint16([3584, 0, 6144])),
        ({"dtype": "float16"}, WEIGHTS.astype(np.float16)),
    ],
)
def test_quantized_weights(write, quantization, stored):
    model = ow.load(write(scaling_model(quantization=quantization), stored.tobytes()))
    assert_array_equal(model.run("w"), WEIGHTS, strict=True)


def test_early_files_spell_attrs_as_numbers(write):
    model = scaling_model()
    model["modelTopology"]["node"][0]["attr"]["dtype"]["type"] = 1
    for name, fill in (("old", [ord("+")]), ("new", base64.b64encode(b"+").decode())):
        attrs = {"fill": {"s": fill}, "precision": {"i": 1}}
        model["modelTopology"]["node"].append({"name": name, "op": "AsString", "input": ["y"], "attr": attrs})
    for texts in ow.load(write(model)).run(["old", "new"], {"x": 1.0}):
        assert texts.tolist() == [b"+1.5", b"-2.0", b"+4.0"]


@pytest.mark.parametrize("is_captured", [False, True])
def test_the_initialiser_fills_tables(write, is_captured):
    table = {"name": "table", "op": "HashTableV2", "attr": {"key_dtype": {"type": 7}, "value_dtype": {"type": 9}}}
    find = {"name": "ids", "op": "LookupTableFindV2", "input": ["handle" if is_captured else "table", "x", "none"]}
    fill = {"name": "fill", "op": "LookupTableImportV2", "input": ["table", "keys", "values"]}
    result = {"name": "Identity", "op": "Identity", "input": ["table", "^fill"]}
    handle = placeholder("handle", "DT_RESOURCE") if is_captured else table
    weights = [("keys", [2], "string"), ("values", [2], "int32"), ("none", [], "int32")]
    inputs = {"x": {"name": "x:0"}} | ({"handle": {"name": "handle:0", "resourceId": 7}} if is_captured else {})
    model = {
        "modelTopology": {"node": [placeholder("x", "DT_STRING"), handle, constant("none", "DT_INT64"), find]},
        "modelInitializer": {
            "node": [table, constant("keys", "DT_STRING", 2), constant("values", "DT_INT64", 2), fill, result]
        },
        "signature": {"inputs": inputs, "outputs": {"ids": {"name": "ids:0"}}},
        "initializerSignature": {"outputs": {"Identity:0": {"name": "Identity:0", "resourceId": 7}}},
        "weightsManifest": [
            {
                "paths": ["one.bin", "two.bin"],
                "weights": [dict(zip(("name", "shape", "dtype"), each, strict=True)) for each in weights],
            }
        ],
    }
    data = b"\1\0\0\0a\2\0\0\0bc" + np.int32([5, 6, -1]).tobytes()
    found = ow.load(write(model, data)).signatures["serving_default"](x=["bc", "z"])
    assert_array_equal(found["ids"], np.int64([6, -1]), strict=True)


@pytest.mark.parametrize("route", ["parent", "absolute", "link"])
def test_a_shard_outside_the_folder_is_refused(write, tmp_path, route):
    (outside := tmp_path / "outside.bin").write_bytes(WEIGHTS.tobytes())
    model = scaling_model()
    model["weightsManifest"][0]["paths"] = [{"parent": "../outside.bin", "absolute": str(outside)}.get(route, route)]
    folder = write(model)
    (folder / "link").symlink_to(outside)
    with pytest.raises(ow.OpFileError, match="outside the model's folder"):
        ow.load(folder)


@pytest.mark.parametrize(
    ("model", "data", "message"),
    [
        (scaling_model(), bytes(11), "before the end of the weight 'w'"),
        (scaling_model(), bytes(16), "hold 16 bytes"),
        (scaling_model(), b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (scaling_model(shape=[2**60]), bytes(12), "before the end"),
        (scaling_model(shape=[2**60], dtype="string"), bytes(12), "before the end"),
        (scaling_model(shape=[-1]), bytes(12), "cannot have the shape"),
        (scaling_model(dtype="float8"), bytes(12), "stored as 'float8'"),
        (scaling_model(name="other"), bytes(12), "no weight for the constant 'w'"),
        (scaling_model() | {"weightsManifest": [{}]}, b"", "lacks 'paths'"),
        ({"modelTopology": {"node": [{"name": 5}]}}, b"", "damaged"),
        ({"modelTopology": {"model_config": {}}}, b"", "layers model.*TensorFlow.js"),
        ({"class_name": "Sequential"}, b"", "run it with Keras"),
        ({"name": "package"}, b"", "no `modelTopology`"),
    ],
)
def test_damaged_models_are_refused(write, model, data, message):
    with pytest.raises(ow.OpFileError, match=message):
        ow.load(write(model, data))


def test_inspect_needs_no_shards(write):
    folder = write(scaling_model())
    (folder / "two.bin").unlink()
    with pytest.raises(ow.OpFileError, match=r"two\.bin, which is missing"):
        ow.load(folder)
    facts = json.loads(CliRunner().invoke(main, ["inspect", str(folder), "--json"]).output)
    assert (facts["ops"]["Mul"], list(facts["signatures"])) == (1, ["serving_default"])
    assert "two.bin" in facts["weights_fault"]
