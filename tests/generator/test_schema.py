import json
from pathlib import Path

import jsonschema
import pytest
import yaml
from click.testing import CliRunner

from opwright_gen.cli import main
from opwright_gen.reading.directories import definition_files
from opwright_gen.resources import STANDARD_DEFINITIONS


class EditorLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
    """Editors take every key for text."""

    def construct_mapping(self, node, deep=False):
        self.flatten_mapping(node)
        return {key.value: self.construct_object(value, deep) for key, value in node.value}


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(CliRunner().invoke(main, ["schema"]).stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


@pytest.mark.parametrize(
    "directory", [STANDARD_DEFINITIONS, Path(__file__).parent / "libraries"], ids=["standard", "own"]
)
def test_valid_definitions_validate(validator, directory):
    files = [path for path, _ in definition_files(directory)]
    assert files
    for path in files:
        for document in yaml.load_all(path.read_bytes(), EditorLoader):
            validator.validate(document)


@pytest.mark.parametrize(
    "change",
    [
        {"sumary": "A."},
        {"traits": ["elementwize"]},
        {"attrs": {"n": {"type": "integer"}}},
        {"inputs": {"x": {"type": "T", "statik": True}}},
        {"inputs": ["x"]},
        {"python": {"hidden": "maybe"}},
    ],
)
def test_faults_do_not_validate(validator, change):
    op = {"summary": "A.", "kernel": "x"}
    assert validator.is_valid({"ops": {"A": op}})
    assert not validator.is_valid({"ops": {"A": op | change}})
    assert not validator.is_valid({"ops": {"A": {"summary": "A."}}})
