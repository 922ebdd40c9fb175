"""Every writer changes only a file's content: its permissions stay, and a link to it is written through."""

import concurrent.futures
import errno
import os
import stat
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import opwright as ow
import opwright_ops as ops
from opwright.system.atomic_files import open_replacement, write_whole
from opwright_gen.cli import main

fcntl = pytest.importorskip("fcntl", reason="modes and links are POSIX's")
SHARD = "model.data-00000-of-00001"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("out", "elsewhere", "defs"):
        os.mkdir(name)


def run(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def define(number):
    op = f"{{summary: Adds {number}., inputs: {{x: float64}}, outputs: {{y: float64}}, kernel: x + {number}}}"
    Path("defs/math.yaml").write_text(f"ops: {{Add: {op}}}")


def save_checkpoint(number, prefix="out/model"):
    ow.save_checkpoint(prefix, {"a": np.full(3, number)})


def restore(prefix="out/model"):
    return ow.restore_checkpoint(prefix, {"a": np.zeros(3, int)})["a"][0]


def merge_checkpoints(number, parts=1):
    prefixes = [f"parts/{part}" for part in range(parts)]
    for name, prefix in zip("ab", prefixes, strict=False):
        ow.save_checkpoint(prefix, {name: np.full(3, number)})
    ops.merge_v2_checkpoints(prefixes, "out/model")


def save_graph(number, path="out/graph.pb"):
    ow.save(lambda x: x + number, path, np.ones(2))


def run_model(number):
    save_graph(number, "model.pb")
    run("run", "model.pb", "x=[1,2]", "-o", "out/y.npy")


def generate(number):
    define(number)
    run("generate", "--source_dir=defs", "--output_dir=out")


def build_site(number):
    pytest.importorskip("sphinx")
    define(number)
    run("docs", "--source_dir=defs", "--output_dir=out", "--namespace=demo", "--no_plots")


@pytest.mark.parametrize("write", [save_checkpoint, merge_checkpoints, save_graph, run_model, generate, build_site])
def test_modes_and_links_are_kept(write):
    write(1)
    paths = [path for path in Path("out").rglob("*") if path.is_file()]
    for path in paths:
        path.chmod(0o600)
    write(2)
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o600}
    expected = [path.read_bytes() for path in paths]

    write(3)
    assert [path.read_bytes() for path in paths] != expected
    targets = [path.rename(f"elsewhere/{number}").absolute() for number, path in enumerate(paths)]
    for path, target in zip(paths, targets, strict=True):
        path.symlink_to(target)
    write(2)
    assert all(path.is_symlink() for path in paths)
    assert [target.read_bytes() for target in targets] == expected
    assert {stat.S_IMODE(target.stat().st_mode) for target in targets} == {0o600}
    assert len(os.listdir("elsewhere")) == len(targets)


def test_a_link_to_a_missing_file_is_written_through():
    Path("ops.pbtxt").write_text('op { name: "Noise" }')
    os.symlink("../elsewhere/tf.yaml", "out/tf.yaml")
    run("import-tf", "ops.pbtxt", "--output=out/tf.yaml")
    assert "Noise" in Path("elsewhere/tf.yaml").read_text()


def test_a_private_file_is_private_while_it_is_written():
    Path("out/secret").touch(0o600)
    with open_replacement(Path("out/secret")) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600


def test_a_new_file_follows_the_umask():
    Path("out/usual").touch()
    write_whole(Path("out/new"), b"")
    assert os.stat("out/new").st_mode == os.stat("out/usual").st_mode


def test_a_pipe_is_written_to_and_not_replaced():
    os.mkfifo("out/pipe")
    with open(os.open("out/pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(Path("out/pipe"), b"content")
        assert reader.read() == b"content"


def test_new_shards_are_as_private_as_those_that_they_replace():
    save_checkpoint(1)
    os.chmod(f"out/{SHARD}", 0o600)
    merge_checkpoints(2, parts=2)
    assert [stat.S_IMODE(path.stat().st_mode) for path in Path("out").glob("*.data-*")] == [0o600, 0o600]


def test_a_checkpoint_is_written_through_links_to_another_file_system(monkeypatch):
    save_checkpoint(1, "elsewhere/model")
    for name in (SHARD, "model.index"):
        os.symlink(f"../elsewhere/{name}", f"out/{name}")
    replace = os.replace

    def replace_within_a_folder(source, target):
        if not Path(source).parent.samefile(Path(target).parent):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_within_a_folder)
    save_checkpoint(2)
    assert (restore("elsewhere/model"), sorted(os.listdir("out"))) == (2, [SHARD, "model.index"])


@pytest.mark.parametrize("name", [SHARD, "model.index"])
def test_half_of_another_checkpoint_is_never_replaced(name):
    save_checkpoint(1, "elsewhere/model")
    os.symlink(f"../elsewhere/{name}", f"out/{name}")
    with pytest.raises(ow.OpFileError, match="only a part"):
        save_checkpoint(2)
    assert (restore("elsewhere/model"), os.listdir("out")) == (1, [name])


def test_a_listed_link_does_not_let_generate_replace_an_unrelated_file():
    generate(1)
    Path("elsewhere/notes").write_text("mine")
    os.remove("out/raw.py")
    os.symlink("../elsewhere/notes", "out/raw.py")
    assert "did not write this file" in run("generate", "--source_dir=defs", "--output_dir=out", status=1)
    assert Path("elsewhere/notes").read_text() == "mine"


def test_saves_take_turns_where_a_folder_cannot_be_locked(monkeypatch):
    flock = fcntl.flock

    def flock_only_files(descriptor, operation):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EBADF, "Bad file descriptor")
        flock(descriptor, operation)

    monkeypatch.setattr(fcntl, "flock", flock_only_files)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(save_checkpoint, range(20)))
    assert restore() in range(20)


@pytest.mark.parametrize("place", ["loop", "loop/inside"])
@pytest.mark.parametrize(
    "command",
    [
        "generate --source_dir=defs --output_dir={}",
        "generate --source_dir=defs --output_dir={} --check",
        "generate --source_dir={} --output_dir=out",
        "docs --source_dir=defs --output_dir={}",
        "init {}",
        "init {} --name=demo",
        "import-tf ops.pbtxt --output={}",
        "run model.pb x=[1,2] -o {}/y.npy",
    ],
)
def test_a_loop_of_links_is_named_in_one_line(command, place):
    if command.startswith("docs"):
        pytest.importorskip("sphinx")
    define(1)
    save_graph(1, "model.pb")
    Path("ops.pbtxt").write_text('op { name: "Noise" }')
    os.symlink("loop", "loop")
    [line] = run(*command.format(place).split(), status=1).splitlines()
    assert os.strerror(errno.ELOOP) in line


@pytest.mark.parametrize("save", [save_checkpoint, save_graph])
def test_saving_into_a_loop_of_links_names_the_cause(save):
    os.symlink("loop", "loop")
    with pytest.raises(ow.OpFileError, match=os.strerror(errno.ELOOP)):
        save(1, "loop/model")
