"""An op's kernel and rules are where the path of its definition says."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DEFINITIONS = sorted((ROOT / "opdefs").glob("*/*.yaml"))
LAYERS = ("kernels", "rules")


def family_of(path):
    return f"{path.parent.name}.{path.stem}"


@pytest.mark.parametrize("layer", LAYERS)
def test_a_definition_names_only_its_own_module_and_shared_ones(layer):
    misplaced = [
        f"{family_of(path)} names {layer}.{module}"
        for path in DEFINITIONS
        for module in re.findall(rf"\bopwright\.{layer}\.(\w+\.\w+)", path.read_text(encoding="utf-8"))
        if module != family_of(path) and not module.startswith("shared.")
    ]
    assert not misplaced


@pytest.mark.parametrize("layer", LAYERS)
def test_every_module_of_a_category_has_a_definition_of_the_same_name(layer):
    modules = (ROOT / "runtime" / "opwright" / layer).glob("*/*.py")
    families = {family_of(path) for path in modules if path.parent.name != "shared" and path.stem != "__init__"}
    assert families
    assert not families - set(map(family_of, DEFINITIONS))
