"""The exact output for ops of unlike signatures. To accept a change to it:

generate --source_dir=tests/generator/libraries/signatures --output_dir=tests/generator/golden/signatures
"""

from pathlib import Path

HERE = Path(__file__).parent


def test_output_matches_the_golden_files(project):
    project.run(
        "generate", "--check", f"--source_dir={HERE}/libraries/signatures", f"--output_dir={HERE}/golden/signatures"
    )


def test_output_does_not_depend_on_where_the_definitions_are(project):
    project.copy_library("signatures", to="größe 日本/defs")
    project.run("generate", "--source-dir=größe 日本/defs", "--output-dir=elsewhere", "--namespace=signatures")
    golden = project.files(HERE / "golden/signatures")
    assert project.files("elsewhere") == {name: text.replace(b"\r\n", b"\n") for name, text in golden.items()}
