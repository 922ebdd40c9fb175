import importlib
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner

from opwright_gen.cli import main

LIBRARIES = Path(__file__).parent / "libraries"


class Project:
    """An empty folder in which a user writes definitions and runs commands."""

    def __init__(self, root):
        self.root = root

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return path

    def copy_library(self, name, to="defs"):
        shutil.copytree(LIBRARIES / name, self.root / to)

    def run(self, *arguments, status=0):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert status is None or result.exit_code == status, result.output
        return result

    def generate(self, *arguments, status=0):
        return self.run("generate", "--source_dir=defs", "--output_dir=my_ops", *arguments, status=status)

    def faults(self, definitions=None):
        """The first line of each fault. Nothing may have been written."""
        if definitions is not None:
            self.write("defs/a.yaml", definitions)
        lines = self.generate(status=1).stderr.splitlines()
        assert not (self.root / "my_ops").exists()
        return [line for line in lines if not line.startswith(" ")]

    def files(self, package="my_ops"):
        paths = (self.root / package).rglob("*")
        kept = sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)
        return {path.relative_to(self.root / package).as_posix(): path.read_bytes() for path in kept}

    def load(self, package="my_ops"):
        """The package afresh, with every module of it imported."""
        for name in [name for name in sys.modules if name.partition(".")[0] == package]:
            del sys.modules[name]
        importlib.invalidate_caches()
        for path in (self.root / package).glob("[a-z]*.py"):
            importlib.import_module(f"{package}.{path.stem}")
        return importlib.import_module(package)

    def build(self, definitions):
        self.write("defs/a.yaml", definitions)
        self.generate()
        return self.load()


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield Project(tmp_path)
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]
