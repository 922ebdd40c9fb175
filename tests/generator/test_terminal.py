"""The commands as a shell runs them: progress, Ctrl-C, closed pipes, help and completion."""

import os
import select
import shutil
import signal
import subprocess
import sys
import sysconfig

import click
import pytest
from click.shell_completion import ShellComplete
from click.testing import CliRunner

from opwright_gen.cli import main
from opwright_gen.cli.generate import generate

pty = pytest.importorskip("pty")

OPWRIGHT = [sys.executable, "-m", "opwright_gen"]
DEFINITIONS = """
shared: &unary {summary: Waits., inputs: {x: float64}, outputs: {y: float64}, gradient: none}
ops:
  Nap: {<<: *unary, kernel: "sleeper:nap"}
"""


@pytest.fixture
def slow(project):
    project.write("sleeper.py", "import time\ndef nap(x):\n    time.sleep(5)")
    project.write("defs/waits.yaml", DEFINITIONS)
    project.generate()


@pytest.fixture
def interruptible():
    """A test run in the background ignores Ctrl-C, and so would the commands that it starts."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def test_a_terminal_shows_progress_until_ctrl_c(slow, interruptible):
    screen, terminal = pty.openpty()
    with subprocess.Popen([*OPWRIGHT, "verify", "my_ops"], stderr=terminal) as process, open(screen, "rb", 0) as output:
        os.close(terminal)
        seen = b""
        while b"Verifying ops: 1 of 1" not in seen:
            seen += output.read(1000)
        process.send_signal(signal.SIGINT)
        while b"Interrupted" not in seen:
            seen += output.read(1000)
        assert process.wait() == 130
    assert seen.rpartition(b"1 of 1")[2].split() == [b"Interrupted."]


def test_a_pipe_gets_no_progress(project, slow):
    project.write("sleeper.py", "import time\ntime.sleep(0.6)\nnap = lambda x: 0 * x")
    result = subprocess.run([*OPWRIGHT, "verify", "my_ops"], capture_output=True, check=True)
    assert (result.stdout, result.stderr) == (b"1 passed, 0 failed\n", b"")


@pytest.mark.parametrize("arguments", [["schema"], ["generate", "--source_dir=defs", "--check"]])
def test_a_closed_pipe_is_quiet(slow, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert subprocess.run([*OPWRIGHT, *arguments], stdout=pipe, stderr=subprocess.PIPE, check=False).stderr == b""


def test_help_describes_every_command_and_option_in_full(project):
    assert "...\n" not in project.run("--help").output.partition("Commands:")[2]
    context = click.Context(main)
    commands = [main.get_command(context, name) for name in main.list_commands(context)]
    options = [option for command in commands for option in command.params if isinstance(option, click.Option)]
    assert [option.name for option in options if not option.help] == []


def offered(line):
    program, *arguments, start = line.split(" ")
    completion = ShellComplete(generate if program == "generate" else main, {}, program, "")
    return [item.value if item.type == "plain" else item.type for item in completion.get_completions(arguments, start)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("opwright ver", ["verify"]),
        ("generate --category mat", ["math"]),
        ("generate --category=nn Relu6", ["Relu6", "Relu6Grad"]),
        ("generate --source_dir=defs ", ["Nap"]),
        ("generate --source_dir=defs --category=other ", []),
        ("generate --source_dir=missing ", []),
        ("generate --output_dir ", ["dir"]),
        ("opwright show --source_dir=defs N", ["Nap"]),
        ("opwright list --source_dir=defs --category ", ["waits"]),
        ("opwright verify ", ["dir"]),
        ("opwright verify my_ops ", ["Nap", "waits"]),
        ("opwright verify missing ", []),
        ("opwright run model.pb ", ["file"]),
        ("opwright run model.pb --checkpoint ", ["file"]),
        ("opwright inspect model.pb --library ", ["dir"]),
    ],
)
def test_completion(slow, line, expected):
    assert offered(line) == expected


def test_bash_completes_a_value_after_an_equals_sign():
    words = {"_GENERATE_COMPLETE": "bash_complete", "COMP_WORDS": "generate --category = mat", "COMP_CWORD": "3"}
    assert CliRunner().invoke(generate, env=words).output == "plain,math\n"


def test_fish_is_offered_the_whole_word():
    word = "--category=mat"
    words = {"_GENERATE_COMPLETE": "fish_complete", "COMP_WORDS": f"generate {word}", "COMP_CWORD": word}
    assert "--category=math" in CliRunner().invoke(generate, env=words).output


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
@pytest.mark.parametrize("word", ["--category=math", "--output_dir=folder/inner"])
def test_zsh_keeps_the_flag_before_an_equals_sign(tmp_path, word):
    (tmp_path / "folder/inner").mkdir(parents=True)
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "HOME": str(tmp_path), "ZDOTDIR": str(tmp_path), "TERM": "dumb"}
    setup = 'bindkey -e; eval "$(_GENERATE_COMPLETE=zsh_source generate)"'
    screen, terminal = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    with (
        subprocess.Popen(["zsh", "-f"], cwd=tmp_path, env=environment, start_new_session=True, **streams) as shell,
        open(screen, "r+b", 0) as keyboard,
    ):
        os.close(terminal)
        keyboard.write(f"{setup}\ngenerate {word[:-1]}\t\x01echo > line \x05; echo done$((1 + 1))\n".encode())
        seen = b""
        while b"done2" not in seen and select.select([keyboard], [], [], 60)[0]:
            seen += keyboard.read(1000)
        shell.kill()
    assert (tmp_path / "line").read_text().strip().rstrip("/") == f"generate {word}"
