"""Models whose inputs pass through vocabularies, hashes, crosses, and sparse or ragged arrays."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opwright as ow
import opwright_ops as ops

tf = pytest.importorskip("tensorflow")
v1 = tf.compat.v1

WORDS = np.array([b"dog", b"eel", b"cat"], object)
TEXTS = np.array([text.encode() for text in ("the naïve cat", "", "a dog , a cat")], object)


def run_saved_graph(path, fetches, feeds):
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(v1.GraphDef.FromString(path.read_bytes()), name="")
        session.run("initialize_state")
        return session.run(fetches, feeds)


def check_every_form(model, expected, feeds, folder):
    """Check a model as loaded, pickled and saved again, both here and in TensorFlow."""
    fetches = list(expected)
    ow.save(model, folder / "frozen.pb", outputs=fetches)
    for results in (
        model.run(fetches, feeds),
        pickle.loads(pickle.dumps(model)).run(fetches, feeds),
        ow.load(folder / "frozen.pb").run(fetches, feeds),
        run_saved_graph(folder / "frozen.pb", fetches, feeds),
    ):
        for found, wanted in zip(results, expected.values(), strict=True):
            assert_allclose(found, wanted, rtol=1e-5, atol=1e-6, strict=True)


@pytest.mark.parametrize("kind", ["HashTable", "MutableHashTable", "MutableHashTableOfTensors"])
def test_early_tables(kind, tmp_path):
    raw, shape = tf.raw_ops, [2] * kind.endswith("Tensors")
    (tmp_path / "words.txt").write_text("eel\ncat\n")
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.string, [None], "x")
        table = getattr(raw, kind)(
            key_dtype=tf.string, value_dtype=tf.int64, **({"value_shape": shape} if shape else {})
        )
        values = np.arange(2 * max(shape, default=1)).reshape(2, *shape)
        fill = raw.InitializeTable if kind == "HashTable" else raw.LookupTableImport
        steps = [fill(table_handle=table, keys=["cat", "dog"], values=values)]
        if kind != "HashTable":
            with tf.control_dependencies(steps):
                steps.append(raw.LookupTableInsert(table_handle=table, keys=["eel"], values=values[:1] + 7))
        listed = raw.HashTable(key_dtype=tf.string, value_dtype=tf.int64)
        path = str(tmp_path / "words.txt")
        steps.append(raw.InitializeTableFromTextFile(table_handle=listed, filename=path, key_index=-2, value_index=-1))
        v1.add_to_collection(v1.GraphKeys.TABLE_INITIALIZERS, tf.group(steps))
        results = [
            raw.LookupTableFind(table_handle=table, keys=x, default_value=np.full(shape, -1)),
            raw.LookupTableFind(table_handle=listed, keys=x, default_value=np.int64(-1)),
            raw.LookupTableSize(table_handle=table),
            tf.reduce_sum(raw.LookupTableExport(table_handle=table, Tkeys=tf.string, Tvalues=tf.int64).values),
        ]
        session.run(steps)
        expected = session.run({each.name: each for each in results}, {x: WORDS})
        v1.train.export_meta_graph(str(tmp_path / "model.meta"))
    model = ow.load(tmp_path / "model.meta")
    check_every_form(model, expected, {"x:0": WORDS}, tmp_path)
    ow.save(model, tmp_path / "whole.pb")
    assert_array_equal(
        run_saved_graph(tmp_path / "whole.pb", results[0].name, {"x:0": WORDS}), expected[results[0].name]
    )


def test_the_early_dense_table_holds_what_the_later_one_does():
    """TensorFlow cannot run the early op, since its kernel reads a second input that the op lacks."""
    early = ops.mutable_dense_hash_table(-1, "float32", initial_num_buckets=4)
    later = tf.raw_ops.MutableDenseHashTableV2(
        empty_key=np.int64(-1),
        deleted_key=np.int64(-2),
        value_dtype="float32",
        initial_num_buckets=4,
        shared_name="later",
    )
    keys, values = np.int64([1, 9, 17, 4]), np.float32([1, 2, 3, 4])
    ops.lookup_table_insert(early, keys, values)
    tf.raw_ops.LookupTableInsertV2(table_handle=later, keys=keys, values=values)
    expected = tf.raw_ops.LookupTableExportV2(table_handle=later, Tkeys="int64", Tvalues="float32")
    for ours, theirs in zip(ops.lookup_table_export(early, "int64", "float32"), expected, strict=True):
        assert_array_equal(ours, theirs.numpy(), strict=True)


@pytest.mark.parametrize("is_saved_twice", [False, True])
def test_mutable_tables_come_from_the_checkpoint(tmp_path, is_saved_twice):
    module = tf.Module()
    module.dense = tf.lookup.experimental.DenseHashTable(tf.string, tf.float32, [0.0, 0.0], "", "$", 8)
    module.vectors = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, [9.0, 9.0])
    for table in (module.dense, module.vectors):
        table.insert(["cat", "dog", "fox"], [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
        table.remove(tf.constant(["dog"]))
    module.call = tf.function(
        lambda x: {"y": module.dense.lookup(x) + module.vectors.lookup(x)},
        [tf.TensorSpec([None], tf.string)],
        autograph=False,
    )
    expected = module.call(WORDS)["y"].numpy()
    tf.saved_model.save(module, tmp_path / "model", module.call)
    if is_saved_twice:
        module = tf.saved_model.load(tmp_path / "model")
        tf.saved_model.save(module, tmp_path / "model", module.signatures)
    model = ow.load(tmp_path / "model")
    signature = model.signatures["serving_default"]
    check_every_form(model, {signature.outputs["y"].tensor: expected}, {signature.inputs["x"].tensor: WORDS}, tmp_path)


@pytest.mark.filterwarnings("ignore:.*deprecated")
def test_a_model_of_feature_columns_is_frozen_with_its_vocabularies(tmp_path):
    from tensorflow.python.feature_column import feature_column as columns

    (tmp_path / "words.txt").write_text("eel\ncat\n")
    with tf.Graph().as_default(), v1.Session() as session:
        listed = columns._categorical_column_with_vocabulary_list("pet", ["cat", "dog"], num_oov_buckets=2)
        filed = columns._categorical_column_with_vocabulary_file("pet", str(tmp_path / "words.txt"), 2)
        hashed = columns._categorical_column_with_hash_bucket("id", 7, tf.int64)
        age = columns._numeric_column("age")
        ages = columns._bucketized_column(age, [1.0, 3.0])
        weighted = columns._weighted_categorical_column(filed, "weight")
        wide = [listed, hashed, ages, weighted, columns._crossed_column([listed, ages, "town"], 50)]
        deep = [age, columns._embedding_column(filed, 3), *map(columns._indicator_column, (listed, weighted))]
        records = v1.placeholder(tf.string, [None], "records")
        features = v1.parse_example(records, columns.make_parse_example_spec(wide + deep))
        results = [columns.linear_model(features, wide, 2), columns.input_layer(features, deep)]
        session.run([variable.assign(tf.random.normal(variable.shape, seed=1)) for variable in v1.global_variables()])
        session.run(v1.tables_initializer())
        examples = [tf.train.Example() for _ in range(3)]
        for count, example in enumerate(examples):
            feature = example.features.feature
            feature["pet"].bytes_list.value.extend(WORDS[count:])
            feature["weight"].float_list.value.extend([0.5, 2.0, 3.0][count:])
            feature["id"].int64_list.value.extend(range(count))
            feature["town"].bytes_list.value.extend(WORDS[:2])
            feature["age"].float_list.value.append(count * 2)
        feeds = {"records:0": np.array([example.SerializeToString() for example in examples], object)}
        expected = session.run({each.name: each for each in results}, feeds)
        outputs = {str(number): each for number, each in enumerate(results)}
        v1.saved_model.simple_save(
            session, str(tmp_path / "model"), {"inputs": records}, outputs, v1.tables_initializer()
        )
    (tmp_path / "words.txt").unlink()
    check_every_form(ow.load(tmp_path / "model"), expected, feeds, tmp_path)


def map_rows(function, rows, dtype):
    return tf.map_fn(function, rows, fn_output_signature=tf.RaggedTensorSpec([None], dtype))


def hash_words(x):
    return tf.strings.to_hash_bucket_strong(tf.strings.split(x), 9, [1, 2])


EMBEDDINGS = np.arange(18, dtype=np.float32).reshape(9, 2)
PIPELINES = {
    "characters": lambda x: tf.strings.reduce_join(tf.strings.unicode_split(x, "UTF-8")[:, ::-2], 1, separator="|"),
    "bytes": lambda x: tf.strings.bytes_split(tf.strings.substr(x, 0, 5)).to_tensor(),
    "rows": lambda x: tf.gather(tf.strings.ngrams(tf.strings.split(x), 2), [2, 0, 1]).to_tensor(),
    "mapped": lambda x: map_rows(lambda row: tf.unique(row).y, tf.strings.split(x), tf.string).to_tensor(),
    "stacked": lambda x: map_rows(lambda text: tf.strings.unicode_decode(text, "UTF-8"), x, tf.int32).to_tensor(),
    "embedded": lambda x: tf.nn.safe_embedding_lookup_sparse(EMBEDDINGS, hash_words(x)),
    "counted": lambda x: tf.sparse.to_dense(tf.sparse.bincount(hash_words(x), axis=-1, minlength=9)),
    "crossed": lambda x: tf.ragged.cross_hashed([tf.strings.split(x), x[:, None]], 99).to_tensor(),
    "transposed": lambda x: tf.sparse.to_dense(tf.sparse.transpose(hash_words(x).to_sparse())),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_text_pipelines(name, tmp_path):
    function = tf.function(lambda x: {"y": PIPELINES[name](x)}, [tf.TensorSpec([None], tf.string)], autograph=False)
    tf.saved_model.save(tf.Module(), tmp_path, function.get_concrete_function())
    found = ow.load(tmp_path).signatures["serving_default"](x=TEXTS)["y"]
    assert_array_equal(found, function(TEXTS)["y"].numpy(), strict=True)


def test_a_gradient_passes_through_ragged_variants(tmp_path):
    def total(x):
        rows = map_rows(
            lambda row: row[1:] * tf.reduce_sum(row), tf.RaggedTensor.from_row_lengths(x, [3, 0, 2]), x.dtype
        )
        return tf.reduce_sum(rows.values**2)

    function = tf.function(lambda x: {"y": total(x)}, [tf.TensorSpec([5])], autograph=False)
    tf.saved_model.save(tf.Module(), tmp_path, function.get_concrete_function())
    x, call = tf.range(5.0), ow.load(tmp_path).signatures["serving_default"]
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)["y"]
    assert_allclose(ow.grad(lambda x: call(x=x)["y"])(x.numpy()), tape.gradient(y, x))
