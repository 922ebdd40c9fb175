"""Loading, on small graphs that are written here. What TensorFlow itself writes is in `against_tensorflow`."""

import codecs
import contextlib
import os
import pickle
import types
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
from google.protobuf import text_format
from hypothesis import given, settings
from hypothesis import strategies as st

import opwright as ow
import opwright_ops as ops
from opwright.formats import messages
from opwright.formats.checkpoint_reading import CheckpointReader
from opwright.tensorflow.inspection import describe_model
from tests.memory import traced_memory

F = np.float32
FLOAT = "type: DT_FLOAT"
FLOATS = f"list {{ {FLOAT} }}"


def node(name, op, *inputs, field="node", **attrs):
    parts = [f'input: "{each}"' for each in inputs]
    parts += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attrs.items()]
    return f'{field} {{ name: "{name}" op: "{op}" {" ".join(parts)} }}\n'


def constant(name, value, *control, field="node"):
    dtype, listed = {int: ("INT32", "int"), float: ("FLOAT", "float"), str: ("STRING", "string")}[type(value)]
    return node(name, "Const", *control, field=field, value=f"tensor {{ dtype: DT_{dtype} {listed}_val: {value!r} }}")


def strings(name, text):
    return node(
        name, "Const", value=f'tensor {{ dtype: DT_STRING tensor_shape {{ dim {{ size: 1 }} }} string_val: "{text}" }}'
    )


def function(name, result, *nodes):
    signature = f'name: "{name}" input_arg {{ name: "a" {FLOAT} }} output_arg {{ name: "b" {FLOAT} }}'
    return f'function {{ signature {{ {signature} }} {"".join(nodes)} ret {{ key: "b" value: "{result}" }} }}'


def inner(*arguments, **attrs):
    return node(*arguments, field="node_def", **attrs)


def library(*functions):
    return f"library {{ {''.join(functions)} }}"


X = node("x", "Placeholder", dtype=FLOAT)

BRANCH = "".join([
    X, constant("zero", 0.0), node("p", "Greater", "x", "zero"), node("switch", "Switch", "x", "p"),
    node("root", "Sqrt", "switch:1"), node("square", "Square", "switch"), node("y", "Merge", "square", "root"),
])  # fmt: skip

FRAME = {"frame_name": 's: "powers"'}
# y = [x, x², x³], through a TensorArray.
LOOP = "".join([
    X, constant("start", 0), constant("n", 3),
    node("array", "TensorArrayV3", "n", dtype=FLOAT),
    node("e_handle", "Enter", "array", **FRAME), node("e_x", "Enter", "x", **FRAME), node("e_n", "Enter", "n", **FRAME),
    *(
        node(f"e{v}", "Enter", first, **FRAME) + node(f"m{v}", "Merge", f"e{v}", f"next{v}")
        + node(f"s{v}", "Switch", f"m{v}", "go") + node(f"next{v}", "NextIteration", following)
        for v, first, following in [("i", "start", "plus"), ("p", "x", "times"), ("flow", "array:1", "write")]
    ),
    node("less", "Less", "mi", "e_n"), node("go", "LoopCond", "less"),
    node("i", "Identity", "si:1"), constant("one", 1, "^i"), node("plus", "Add", "i", "one"),
    node("times", "Mul", "sp:1", "e_x"), node("write", "TensorArrayWriteV3", "e_handle", "i", "sp:1", "sflow:1"),
    node("done", "Exit", "sflow"), node("y", "TensorArrayPack", "array", "done"),
])  # fmt: skip

VARIABLE = "".join([
    X, node("w", "VariableV2", dtype=FLOAT, shape="shape {}", shared_name='s: "w"'), constant("one", 1.0),
    node("init", "Assign", "w", "one"), node("add", "AssignAdd", "w", "x"), node("y", "Mul", "w", "x"),
    node("ready", "IsVariableInitialized", "w"),
])  # fmt: skip

CALLS = (
    X + node("direct", "cube", "x") + node("y", "PartitionedCall", "direct", f='func { name: "cube" }', Tout=FLOATS)
    + library(function("cube", "m:z:0", inner("s", "Square", "a"), inner("m", "Mul", "s:y:0", "a")))
)  # fmt: skip

RESTORER = "".join([
    constant("file", "model"), strings("names", "w"), strings("slices", ""),
    node("stored", "RestoreV2", "file", "names", "slices", dtypes=FLOATS),
    node("restore", "Assign", "w", "stored"), node("save", "SaveV2", "file", "names", "slices", "w"),
])  # fmt: skip
META_GRAPH = f"""graph_def {{ {VARIABLE} {RESTORER} }}
saver_def {{ filename_tensor_name: "file:0" restore_op_name: "restore" }}
signature_def {{ key: "scale" value {{
    inputs {{ key: "self" value {{ name: "x:0" }} }} outputs {{ key: "scaled" value {{ name: "y:0" }} }} }} }}"""


@pytest.fixture
def load(tmp_path):
    def from_text(text, **options):
        (tmp_path / "model").mkdir(exist_ok=True)
        (tmp_path / "model/graph.pbtxt").write_text(text)
        return ow.load(tmp_path / "model/graph.pbtxt", **options)

    return from_text


def binary(text, kind="GraphDef"):
    return text_format.Parse(text, getattr(messages, kind)()).SerializeToString(deterministic=True)


@pytest.fixture
def saved_model(tmp_path):
    ops.raw.SaveV2(str(tmp_path / "saved/variables/variables"), ["w"], [""], [F(7)])
    (tmp_path / "saved/saved_model.pb").write_bytes(binary(f"meta_graphs {{ {META_GRAPH} }}", "SavedModel"))
    return tmp_path / "saved"


def test_only_the_branch_that_is_taken_runs(load):
    model = load(BRANCH)
    assert model.run(["y", "y:1"], {"x": F(-3)}) == [9, 0]
    assert model.run(["y", "y:1", "root"], {"x": F(4)}) == [2, 1, 2]
    assert ow.grad(lambda x: model.run("y", {"x": x}))(F(4)) == 0.25
    with pytest.raises(ow.OpError, match="'root' has no value, since its branch was not taken"):
        model.run("root", {"x": F(-3)})


def test_a_merge_whose_inputs_may_all_be_dead(load):
    model = load(
        BRANCH + constant("low", -5.0) + node("q", "Less", "x", "low") + node("other", "Switch", "x", "q")
        + node("either", "Merge", "root", "other:1") + node("z", "Neg", "either")
    )  # fmt: skip
    assert [model.run("z", {"x": F(x)}) for x in (4, -6)] == [-2, 6]
    with pytest.raises(ow.OpError, match="not taken"):
        model.run("z", {"x": F(-1)})


def test_a_switch_with_many_outputs(load):
    model = load(
        X + node("i", "Placeholder", dtype="type: DT_INT32") + node("s", "_SwitchN", "x", "i", num_outs="i: 3")
        + node("a", "Neg", "s") + node("b", "Square", "s:1") + node("y", "Merge", "a", "b", "s:2")
    )  # fmt: skip
    assert [model.run("y", {"x": 3.0, "i": index}) for index in (0, 1, 2, 7, -1)] == [-3, 9, 3, 3, 3]


def test_a_loop_under_every_transform(load):
    model = load(LOOP)

    def total(x):
        return ops.sum(model.run("y", {"x": x}), 0)

    assert model.run("y:0", {"x:0": 2.0}).tolist() == [2, 4, 8]
    assert ow.grad(total)(F(2)) == ow.jit(ow.grad(total))(F(2)) == 17
    assert ow.vmap(total)(F([1, 2])).tolist() == [3, 14]
    with pytest.raises(ow.OpValueError, match="inside a loop"):
        model.run("times", {"x": 2.0})
    with pytest.raises(ow.OpValueError, match="cannot be fed"):
        model.run("y", {"x": 2.0, "one": 2})


def test_variables_keep_their_state_and_belong_to_one_model(load):
    first, second = load(VARIABLE), load(VARIABLE)
    assert first.run(["^init"]) == [None]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: first.run("add", {"x": 1.0}), range(200)))
    assert first.run(["w", "ready"]) == [201, True]
    assert not second.run("ready")


def test_functions_keep_their_names(load):
    model = load(CALLS)
    assert model.run("y", {"x": 2.0}) == 512
    assert {callee.name for each in model.function(["y"], ["x"]).nodes for callee in each.functions} == {"cube"}


def test_one_error_lists_the_missing_ops_that_are_needed(load):
    model = load(
        node("a", "Pipeline") + node("b", "f", "a") + node("y", "Neg", "b") + node("train", "Unused", "y")
        + library(function("f", "n:out:0", inner("n", "Novel", "a")))
    )  # fmt: skip
    with pytest.raises(ow.MissingKernelError, match=r"not supported: Novel, Pipeline\."):
        model.run("y")
    assert model.unsupported_ops() == ["Novel", "Pipeline", "Unused"]
    assert model.run("y", {"b": F(1)}) == -1


def test_libraries_supply_ops(load):
    package = types.ModuleType("mine")
    package.raw = types.SimpleNamespace(__all__=["Novel"], Novel=ops.neg)
    assert load(X + node("y", "Novel", "x", later="i: 1"), libraries=[package]).run("y", {"x": 2.0}) == -2


def test_wrong_names_and_feeds(load):
    model = load(BRANCH)
    for fetch, feeds, message in [
        ("sqare", {}, "nearest names are 'square'"),
        ("y", {}, "have to be fed: 'x'"),
        ("p:3", {"x": 1.0}, "no output 3"),
        ("y", {"x": np.int8(1)}, "takes float32"),
    ]:
        with pytest.raises(ow.OpError, match=message):
            model.run(fetch, feeds)


def test_a_saved_model_by_either_path(saved_model):
    for path in (saved_model, saved_model / "saved_model.pb"):
        signature = ow.load(path).signatures["scale"]
        assert signature(self=2.0) == {"scaled": 14}
    with pytest.raises(ow.OpTypeError, match="got 'x'"):
        signature(x=2.0)
    copy = pickle.loads(pickle.dumps(ow.load(saved_model)))
    assert (copy.run("w"), copy.variables["w"].name) == (7, "w")


def test_a_meta_graph_and_its_checkpoint(saved_model, load):
    prefix = saved_model / "variables/variables"
    prefix.with_suffix(".meta").write_bytes(binary(META_GRAPH, "MetaGraphDef"))
    assert ow.load(prefix).run("w") == ow.load(f"{prefix}.meta").run("w") == 7
    assert load(VARIABLE, checkpoint=prefix).run("w") == 7
    with pytest.raises(ow.OpError, match="there is no checkpoint"):
        load(META_GRAPH).run("w")


def test_a_save_waits_for_a_model_that_is_being_restored(tmp_path, load, monkeypatch):
    pytest.importorskip("fcntl")
    prefix, read, saves = tmp_path / "run/model", CheckpointReader.read, []
    ow.save_checkpoint(prefix, {"w": F(1)})

    def read_during_a_save(*arguments):
        saves.append(pool.submit(ow.save_checkpoint, prefix, {"w": F(2)}))
        wait(saves, timeout=0.2)
        return read(*arguments)

    monkeypatch.setattr(CheckpointReader, "read", read_during_a_save)
    with ThreadPoolExecutor(1) as pool:
        assert load(VARIABLE, checkpoint=prefix).run("w") == 1
    assert [save.result() for save in saves] == [None]


def test_a_damaged_checkpoint_is_named(saved_model):
    (saved_model / "variables/variables.data-00000-of-00001").write_bytes(b"ab")
    with pytest.raises(ow.OpFileError, match=r"data-00000-of-00001 is damaged"):
        ow.load(saved_model)


def test_a_model_opens_only_its_own_files_and_those_it_is_fed(saved_model, load, tmp_path):
    outside = str(saved_model / "variables/variables")
    model = load(VARIABLE + RESTORER.replace("'model'", repr(outside)))
    model.run("init")
    with pytest.raises(ow.OpFileError, match="may read only inside its folder"):
        model.run("stored")
    with pytest.raises(ow.OpFileError, match="may write only to a path that it is fed"):
        model.run("save")
    assert model.run("stored", {"file": outside}) == 7
    own = str(tmp_path / "model/own")
    model.run("save", {"file": own})
    assert load(VARIABLE + RESTORER.replace("'model'", repr(own))).run("stored") == 1
    os.symlink(f"{outside}.index", tmp_path / "model/link.index")
    with pytest.raises(ow.OpFileError, match="may read only inside its folder"):
        load(VARIABLE + RESTORER.replace("'model'", repr(own[:-3] + "link"))).run("stored")


ASSET = """meta_graphs {{ graph_def {{ {} }}
collection_def {{ key: "legacy_init_op" value {{ node_list {{ value: "fill" }} }} }}
collection_def {{ key: "saved_model_assets" value {{ any_list {{ value {{
    [type.googleapis.com/tensorflow.AssetFileDef] {{ tensor_info {{ name: "file:0" }} filename: "{}" }}
}} }} }} }} }}"""
TABLE = "".join([
    constant("file", "/elsewhere/words.txt"),
    node("table", "HashTableV2", key_dtype="type: DT_STRING", value_dtype="type: DT_INT64"),
    node("fill", "InitializeTableFromTextFileV2", "table", "file", key_index="i: -2", value_index="i: -1"),
    node("size", "LookupTableSizeV2", "table"),
])  # fmt: skip


def test_assets_are_read_from_the_folder_alone(tmp_path):
    (tmp_path / "saved/assets").mkdir(parents=True)
    for path in ("saved/assets/words.txt", "secret.txt"):
        (tmp_path / path).write_text("a\nb\n")
    os.symlink(tmp_path / "secret.txt", tmp_path / "saved/assets/link.txt")

    def with_asset(name):
        (tmp_path / "saved/saved_model.pbtxt").write_text(ASSET.format(TABLE, name))
        return ow.load(tmp_path / "saved")

    assert with_asset("words.txt").run("size") == 2
    for name in ("../../secret.txt", tmp_path / "secret.txt", "link.txt"):
        with pytest.raises(ow.OpFileError, match="may read only inside its folder"):
            with_asset(name)


def test_names_stay_text(load):
    name = "y'); raise SystemExit #"
    assert load(X + node(name, "Neg", "x")).run(name, {"x": 1.0}) == -1


def doubling(count):
    calls = (
        function(f"f{n}", "q:b:0", inner("p", f"f{n + 1}", "a"), inner("q", f"f{n + 1}", "p:b:0")) for n in range(count)
    )
    return X + node("y", "f0", "x") + library(*calls, function(f"f{count}", "a"))


def nested_branches(count):
    text = X + node("v0", "Identity", "x")
    for n in range(count):
        text += node(f"p{n}", "Equal", f"v{n}", f"v{n}") + node(f"s{n}", "Switch", f"v{n}", f"p{n}")
        text += node(f"v{n + 1}", "Neg", f"s{n}:1") + node(f"m{n}", "Merge", f"s{n}", f"m{n + 1}")
    return text + node(f"m{count}", "Identity", f"v{count}") + node("y", "Identity", "m0")


REFUSED = {
    "cycle": X + node("y", "Neg", "z") + node("z", "Neg", "y"),
    "cycle through the node 'y'": X + node("y", "Neg", "y"),
    "calls itself": X + node("y", "f", "x") + library(function("f", "n:b:0", inner("n", "f", "a"))),
    "1,000,000 nodes": doubling(40),
    "nested more than": doubling(150),
    "more than 100 deep": nested_branches(150),
    "limit of 2 GiB": X
    + node("y", "Const", value="tensor { dtype: DT_FLOAT tensor_shape { dim { size: 9999999999 } } }"),
    "does not define it": X + node("y", "Neg", "gone"),
    "two nodes are named": X + X,
    "it has 2 inputs": X + node("y", "Neg", "x", "x"),
    "must be of type bool": X + node("y", "MatMul", "x", "x", transpose_a="i: 1"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_graphs_are_refused(message, load):
    with pytest.raises(ow.OpError, match=message):
        load(REFUSED[message]).run("y", {"x": 1.0})


def test_long_and_deep_graphs(load):
    chain = "".join(node(f"n{n + 1}", "Neg", f"n{n}") for n in reversed(range(1500)))
    assert load(chain + node("n0", "Placeholder", dtype=FLOAT)).run("n1500", {"n0": 2.0}) == 2
    assert load(nested_branches(99)).run("y", {"x": 2.0}) == -2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS"),
        (b"\x1c\0\0\0TFL3" + bytes(30), "TFLite.*LiteRT"),
        (b"\x08\x08\x12\x07pytorch\x3a\x00", "ONNX Runtime"),
        (b"\x89HDF\r\n\x1a\n" + bytes(30), "HDF5.*run it with Keras"),
        (b"PK\x03\x04" + bytes(30), r"\.keras"),
        (binary(LOOP)[:-3], "truncated or corrupt"),
        (b"node { name: 5 }", "1:14"),
        (b"a {" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_named(content, message, tmp_path):
    (tmp_path / "model.pb").write_bytes(content)
    with pytest.raises(ow.OpFileError, match=message):
        ow.load(tmp_path / "model.pb")


@pytest.mark.parametrize("encode", [lambda text: codecs.BOM_UTF8 + text.encode(), lambda text: text.encode("utf-16")])
def test_text_as_editors_save_it(encode, tmp_path):
    (tmp_path / "graph.txt").write_bytes(encode(f"\n# A comment\n{BRANCH} later {{ a: 1 }}".replace("\n", "\r\n")))
    assert ow.load(tmp_path / "graph.txt").run("y", {"x": 4.0}) == 2


SEEDS = [binary(text) for text in (BRANCH, LOOP, VARIABLE, CALLS)]
OPS = sorted(
    {each.op for seed in SEEDS for each in messages.GraphDef.FromString(seed).node} | {"StackPopV2", "If", "_SwitchN"}
)


def survives(content, folder):
    """It is converted but not run, since a changed loop may never end."""
    (folder / "saved_model.pb").write_bytes(content)
    with contextlib.suppress(ow.OpError):
        ow.load(folder).function(["y"], {"x": F(2)})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzzed")
    ops.raw.SaveV2(str(folder / "variables/variables"), ["w"], [""], [F(7)])
    return folder


@settings(max_examples=settings().max_examples * 6)
@given(
    st.sampled_from([*SEEDS, binary(f"meta_graphs {{ {META_GRAPH} }}", "SavedModel")]), st.randoms(use_true_random=True)
)
def test_changed_bytes_give_only_our_errors(folder, seed, random):
    content = bytearray(seed)
    for _ in range(random.randint(1, 2)):
        content[random.randrange(len(content))] ^= 1 << random.randrange(8)
    survives(bytes(content), folder)


@settings(max_examples=settings().max_examples * 6)
@given(st.sampled_from(SEEDS), st.randoms(use_true_random=True))
def test_rewired_graphs_give_only_our_errors(folder, seed, random):
    graph = messages.GraphDef.FromString(seed)
    for changed in random.choices(graph.node, k=random.randint(1, 3)):
        source = random.choice(["{}", "{}:1", "^{}"]).format(random.choice(graph.node).name)
        if random.random() < 0.3:
            changed.op = random.choice(OPS)
        else:
            place = random.randint(0, len(changed.input))
            inputs = [*changed.input[:place], *[source] * (random.random() < 0.8), *changed.input[place + 1 :]]
            changed.input[:] = inputs
    survives(graph.SerializeToString(), folder)


FED_UPDATE = VARIABLE + node("after", "Neg", "x", "^add", "^x")


def test_a_node_whose_output_is_fed_still_runs_for_its_control_edges(load):
    model = load(FED_UPDATE)
    model.run("^init")
    assert model.run(["after", "add"], {"x": 2.0, "add": F(100)}) == [-2, 100]
    assert model.run("w") == 3
    assert model.run(["^add", "^x"], {"x": 2.0, "add": F(100)}) == [None, None]
    assert model.run("w") == 5
    model.run("add", {"x": 2.0, "add": F(100)})
    assert model.run("w") == 5


def unpacking(*nodes, result="y:sum:0"):
    parts = inner("parts", "Unpack", "a", num="i: 3", T=FLOAT)
    return X + node("y", "f", "x") + library(function("f", result, parts, *nodes))


def test_an_output_without_an_index_is_the_whole_list(load):
    x = F([1, 2, 4])
    assert load(unpacking(inner("y", "AddN", "parts:output", N="i: 3"))).run("y", {"x": x}) == 7
    assert (
        load(unpacking(inner("y", "AddN", "parts:output", "parts:output:2"), result="y:sum")).run("y", {"x": x}) == 11
    )
    with pytest.raises(ow.OpError, match="'parts:output' is a list of 3 tensors"):
        load(unpacking(result="parts:output")).run("y", {"x": x})
    with pytest.raises(ow.OpError, match="must end in an index"):
        load(unpacking(result="parts:output:last")).run("y", {"x": x})


@pytest.mark.parametrize("separator", [" ", "\n", "\r\n"])
def test_a_text_saved_model_with_assets_may_be_laid_out_in_any_way(tmp_path, separator):
    decoy = "[type.googleapis.com/tensorflow.AssetFileDef]"
    lines = [
        "meta_graphs { graph_def {", constant("file", "words.txt").strip(), constant("decoy", decoy).strip(), "}",
        'collection_def { key: "saved_model_assets" value { any_list { value {',
        f'{decoy} {{ tensor_info {{ name: "file:0" }} filename: "words.txt" }}', "} } } } } # it's the end",
    ]  # fmt: skip
    (tmp_path / "saved_model.pbtxt").write_bytes(separator.join(lines).encode())
    path, text = ow.load(tmp_path).run(["file", "decoy"])
    assert (path.item(), text.item()) == (os.fsencode(tmp_path.resolve() / "assets/words.txt"), decoy.encode())


def test_the_fields_of_a_text_meta_graph_may_come_in_any_order(load):
    graph, _, rest = META_GRAPH.partition("saver_def")
    assert list(load(f"saver_def{rest} {graph}").signatures) == ["scale"]


GIBIBYTE_OF_FLOATS = 2**28


def declared(name, *values, size=GIBIBYTE_OF_FLOATS):
    listed = " ".join(f"float_val: {value}" for value in values)
    return node(name, "Const", value=f"tensor {{ dtype: DT_FLOAT tensor_shape {{ dim {{ size: {size} }} }} {listed} }}")


@pytest.mark.parametrize(
    "nodes",
    [
        declared("huge", 1),
        declared("huge", 1, 2),
        declared("a", 1) + node("huge", "Neg", "a"),
        declared("a", 1, 2) + node("b", "Cast", "a", DstT="type: DT_DOUBLE") + node("huge", "ZerosLike", "b"),
        node("huge", "Fill", "sizes", "one"),
        node("huge", "BroadcastTo", "one", "sizes"),
        declared("a", 1, size=1) + node("huge", "Tile", "a", "sizes"),
    ],
)
def test_a_constant_is_not_built_for_its_shape(load, nodes):
    sizes = constant("size", GIBIBYTE_OF_FLOATS) + node("sizes", "Pack", "size") + constant("one", 1.0)
    with traced_memory() as memory:
        model = load(sizes + nodes + node("shape", "Shape", "huge") + node("y", "Relu", "huge"))
        assert model.run("shape").tolist() == [GIBIBYTE_OF_FLOATS]
        assert ow.jit(lambda x: x * model.run("shape"))(np.int32(1)).tolist() == [GIBIBYTE_OF_FLOATS]
        assert describe_model(model)["outputs"][-1]["shape"] == (GIBIBYTE_OF_FLOATS,)
    assert memory.peak < 2**25


def test_a_constant_is_not_built_for_a_branch_that_takes_its_shape(load):
    branch = node("gate", "Switch", "huge", "p") + node("size", "Size", "gate:1")
    model = load(BRANCH + declared("huge", 1, 2) + branch)
    with traced_memory() as memory:
        assert model.run("size", {"x": 1.0}) == GIBIBYTE_OF_FLOATS
    assert memory.peak < 2**25


def test_a_large_constant_repeats_its_last_value(load):
    model = load(declared("a", 1, 2, 3, size=100_000) + node("y", "Neg", "a"))
    assert model.run("y").tolist() == [-1, -2] + [-3] * 99_998


def test_the_read_of_a_reference_variable_shows_an_update_that_its_user_waits_for(load):
    users = node("ordered", "Neg", "read", "^add") + node("unordered", "Neg", "read")
    model = load(node("read", "Identity", "w") + VARIABLE + users)
    model.run("^init")
    assert model.run(["ordered", "unordered", "read"], {"x": 2.0}) == [-3, -1, 3]


@pytest.mark.parametrize("is_called", [False, True])
def test_a_resource_variable_takes_a_new_shape(load, is_called):
    signature = (
        f'name: "f" input_arg {{ name: "v" type: DT_RESOURCE }} input_arg {{ name: "a" {FLOAT} }} is_stateful: true'
    )
    setter = library(f"function {{ signature {{ {signature} }} {inner('set', 'AssignVariableOp', 'v', 'a')} }}")
    model = load("".join([
        X, node("v", "VarHandleOp", dtype=FLOAT, shape="shape { dim { size: 2 } }"),
        node("set", "f" if is_called else "AssignVariableOp", "v", "x"),
        node("new", "ReadVariableOp", "v", "^set", dtype=FLOAT), node("new_shape", "Shape", "new"),
        node("read", "ReadVariableOp", "v", dtype=FLOAT), node("shape", "Shape", "read"), setter,
    ]))  # fmt: skip
    for shape in [(2,), (2,), (3,), (2, 2), (2,)]:
        assert tuple(model.run("new_shape", {"x": np.ones(shape, F)})) == tuple(model.run("shape")) == shape


def test_a_reference_variable_keeps_its_shape_by_default(load):
    with pytest.raises(ow.OpError, match="has shape"):
        load(VARIABLE + node("set", "Assign", "w", "x")).run("set", {"x": [1.0, 2.0]})
