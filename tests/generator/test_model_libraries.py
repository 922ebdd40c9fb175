"""What a definition tells a loaded model: the op's name in graphs, and which of its inputs are paths."""

import json

import numpy as np
import pytest

import opwright as ow
from opwright.formats import messages
from opwright.testing import ops_in
from tests.tensorflow.test_loading import X, constant, node

FILE_OPS = """
    imports: {pathlib: pathlib}
    ops:
      Weigh:
        summary: Counts the bytes of some files.
        inputs: {sources: {type: N * string, path: read}}
        outputs: {count: int64}
        attrs: {N: int}
        traits: [stateful, reads_state]
        kernel: sum(len(pathlib.Path(source.item().decode()).read_bytes()) for source in sources)
      ReadFileAndTouch:
        summary: Makes an empty file.
        inputs: {where: {type: string, path: write}}
        outputs: {count: int64}
        traits: [stateful]
        kernel: pathlib.Path(where.item().decode()).write_text("")
      Measure:
        summary: Counts the bytes of a name.
        inputs: {filename: string}
        outputs: {count: int64}
        kernel: len(filename.item())
"""


def test_confinement_follows_the_definition_and_not_the_names(project):
    library = project.build(FILE_OPS)
    inside, outside = project.write("model/words.txt", "abc"), project.write("other.txt", "abcde")

    def run(op, *paths, feeds=None):
        nodes = [constant(f"path{place}", str(path)) for place, path in enumerate(paths)]
        text = "".join(nodes) + node("y", op, *(f"path{place}" for place in range(len(paths))))
        return ow.load(project.write("model/graph.pbtxt", text), libraries=[library]).run("y", feeds)

    assert run("Weigh", inside, inside) == 6
    assert run("Weigh", inside, feeds={"path0": str(outside)}) == 5
    assert run("Measure", outside) == len(str(outside))
    with pytest.raises(ow.OpError, match="may read only inside its folder"):
        run("Weigh", inside, outside)
    with pytest.raises(ow.OpError, match="may write only to a path that it is fed"):
        run("ReadFileAndTouch", inside)
    assert inside.read_text() == "abc"


def test_paths_are_shown_to_readers(project):
    library = project.build(FILE_OPS)
    assert "where (string, a path to write)" in library.read_file_and_touch.__doc__
    assert "list of string, a path to read" in project.run("show", "Weigh", "--source_dir=defs").output
    assert json.loads(project.run("show", "Weigh", "--source_dir=defs", "--json").output)["inputs"][0]["path"] == "read"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("inputs: {x: {type: string, path: raed}}", "unknown kind of path `raed`"),
        ("inputs: {x: {type: int32, path: read}}", "its type must be `string`"),
        ("tensorflow_name: addons.gelu", "cannot name an op in TensorFlow"),
    ],
)
def test_faults(project, fields, expected):
    [fault] = project.faults(f"ops: {{Open: {{summary: Opens., kernel: none, {fields}}}}}")
    assert expected in fault


def test_the_standard_file_ops_declare_their_paths():
    paths = {(op.name, each.name): each.path for op in ops_in("opwright_ops").values() for each in op.inputs}
    assert paths["SaveV2", "prefix"] == paths["MergeV2Checkpoints", "destination_prefix"] == "write"
    assert paths["MergeV2Checkpoints", "checkpoint_prefixes"] == "write"
    assert paths["RestoreV2", "prefix"] == paths["InitializeTableFromTextFileV2", "filename"] == "read"


@pytest.mark.parametrize(
    ("name", "ours"), [("Addons>GatherTree", "AddonsGatherTree"), ("__Inner", "_Inner"), ("None", "None_")]
)
def test_an_imported_op_keeps_its_name_in_graphs(project, name, ours):
    arguments = 'input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT }'
    project.write("ops.pbtxt", f'op {{ name: "{name}" {arguments} }}')
    project.run("import-tf", "ops.pbtxt", "--output=defs/tf.yaml")
    project.generate()
    library = project.load()
    function = getattr(library.raw, ours)
    ow.register_kernel(function)(lambda x: 2 * x)
    model = ow.load(project.write("graph.pbtxt", X + node("y", name, "x")), libraries=[library])
    assert model.unsupported_ops() == []
    assert model.spec("y").dtype == np.float32
    assert model.run("y", {"x": 2.0}) == 4
    ow.save(lambda x: function(x), path := project.root / "saved.pb", np.float32(1), libraries=[library])
    assert name in {each.op for each in messages.GraphDef.FromString(path.read_bytes()).node}


def test_a_namespaced_op_is_found_without_the_field(project):
    library = project.build(
        "ops: {AddonsHalve: {summary: Halves., inputs: {x: float32}, outputs: {y: float32}, kernel: x / 2}}"
    )
    model = ow.load(project.write("graph.pbtxt", X + node("y", "Addons>Halve", "x")), libraries=[library])
    assert model.run("y", {"x": 3.0}) == 1.5
