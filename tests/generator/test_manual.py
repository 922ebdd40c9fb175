"""The manual covers the language and the flags, and its examples work."""

import re
from pathlib import Path

from opwright.core import dtype_names
from opwright_gen.cli.generate import generate
from opwright_gen.formulas.vocabulary import BUILTINS, CONSTANTS
from opwright_gen.model import TRAITS
from opwright_gen.reading import fields

DOCS = Path(__file__).parents[2] / "docs"
LANGUAGE = (DOCS / "definitions.md").read_text("utf-8")
COMMANDS = (DOCS / "command-line.md").read_text("utf-8")


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1]


def test_every_word_of_the_language_is_documented():
    tables = [table for name, table in vars(fields).items() if name.endswith("_FIELDS")]
    words = set().union(*tables, *BUILTINS.values(), CONSTANTS, TRAITS, dtype_names.NAMES, dtype_names.GROUPS)
    assert words - set(re.findall(r"`(\w+)", LANGUAGE)) == set()


def test_every_flag_of_generate_is_documented():
    assert [option.name for option in generate.params[1:] if f"`{option.opts[0]}`" not in COMMANDS] == []


def test_the_examples_generate(project):
    project.write("defs/a.yaml", block(LANGUAGE, "yaml"))
    project.write("api/a.yaml", block(COMMANDS, "yaml"))
    project.write("templates/include/{category}.h.jinja", block(COMMANDS, "jinja"))
    project.generate("--api_dirs=api", "--template_dirs=templates")
    assert project.load().sigmoid(0.0) == 0.5
    assert b"void outer(const tensor *a, const tensor *b, tensor *out);" in project.files()["include/math.h"]
