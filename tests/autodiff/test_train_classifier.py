import runpy
from pathlib import Path


def test_the_example_learns_and_predicts_the_same_after_restoring(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/train_classifier.py"), run_name="__main__")
    printed = dict(line.split(": ") for line in capsys.readouterr().out.splitlines())
    assert float(printed["accuracy on new points"]) > 0.97
    assert printed["same predictions after restoring"] == "True"
