import pytest

OLD = """\
ops:
  Pool:
    summary: Pools.
    inputs: {x: T, y: U, rest: N * int32}
    outputs: {out: T, where: int64}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
      U: {type: dtype, allowed: [float32, float64]}
      N: {type: int, minimum: 1}
      mode: {type: string, allowed: [max, mean], default: max}
      size: {type: int, default: 2}
      limit: {type: float, default: .nan}
    kernel: a:b
    gradient: none
"""
LAST_ATTR = "      limit: {type: float, default: .nan}\n"


def compat(project, old, new, status):
    assert old in OLD
    project.write("old/a.yaml", OLD)
    project.write("new/a.yaml", OLD.replace(old, new))
    return project.run("compat", "old", "new", status=status).output


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("Pool:", "Pull:", "old/a.yaml:2:3: Pool: the op was removed"),
        (", rest: N * int32", "", "the list input `rest` was removed"),
        (LAST_ATTR, "", "the attr `limit` was removed"),
        (", where: int64", "", "the output `where` was removed"),
        ("where: int64", "where: int64, more: T", "it returns 3 outputs"),
        ("out: T, where: int64", "where: int64, out: T", "the output `out` was reordered"),
        ("where: int64", "where: int32", "the type of the output `where` changed"),
        ("out: T", "out: U", "the type of the output `out` changed"),
        ("[max, mean]", "[max]", 'new/a.yaml:10:7: Pool: `mode` no longer allows "mean"'),
        ("[float32, float64]", "[float32]", "`x` no longer allows float64"),
        ("y: U", "y: T", "`y` must now have the dtype of `x`"),
        ("size:", "width:", "`size` was renamed to `width`"),
        ("y: U", "y: {type: U, parameter: z}", "`y` was renamed to `z`"),
        ("x: T, y: U", "y: U, x: T", "`x` was reordered, from position 1 to position 2"),
        ("      mode:", "      new: {type: int, default: 0}\n      mode:", "`mode` was reordered"),
        ("default: 2", "default: 3", "the default of `size` changed from 2 to 3"),
        (", default: 2", "", "`size` lost its default"),
        ("type: int, default: 2", "type: bool, default: true", "changed from int to bool"),
        ("default: 2", "default: 2, allowed: [2]", "`size` took any value"),
        ("minimum: 1", "minimum: 2", "the minimum of `N` rose to 2"),
        ("N * int32", "int32", "changed from list input to input"),
        (LAST_ATTR, LAST_ATTR + "      more: int\n", "the new parameter `more` is required"),
        ("kernel: a:b", "kernel: a:b\n    python: {name: swim}", "the function `pool` was removed"),
        ("kernel: a:b", "kernel: a:b\n    python: {hidden: true}", "it is now hidden"),
        ("ops:", "category: b\nops:", "from the module `a_ops` to `b_ops`"),
        ("kernel: a:b", "kernel: none", "its kernel was removed"),
        ("    gradient: none\n", "", "the gradient of `x` was removed"),
        ("summary:", "sumary:", "new/a.yaml:3:5: unknown field"),
    ],
)
def test_a_breaking_change_is_explained(project, old, new, expected):
    assert expected in compat(project, old, new, status=1)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Pools.", "Pools well."),
        ("ops:", "ops:\n  New: {summary: New., kernel: none}"),
        ("[max, mean]", "[min, mean, max]"),
        ("[float32, float64]", "[floating, complex]"),
        (LAST_ATTR, LAST_ATTR + "      more: {type: int, default: 0}\n"),
        ("minimum: 1", "minimum: 0"),
        ("T", "V"),
        ("kernel: a:b", "kernel: c:d\n    python: {name: swim, deprecated_names: [pool]}"),
    ],
)
def test_additions_pass(project, old, new):
    assert "compatible" in compat(project, old, new, status=0)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("path: read", "static: false", "`file` is no longer a path"),
        ("static: false", "path: read", "`file` is now a path to read"),
        ("path: read", "path: write", "`file` is now a path to write"),
        ("path: write", "path: read", None),
    ],
)
def test_a_change_of_confinement_is_reported(project, old, new, expected):
    for folder, field in (("old", old), ("new", new)):
        op = f"summary: Opens., inputs: {{file: {{type: string, {field}}}}}, kernel: none"
        project.write(f"{folder}/a.yaml", f"ops: {{Open: {{{op}}}}}")
    assert (expected or "") in project.run("compat", "old", "new", status=1 if expected else 0).output


def test_a_lost_tensorflow_name_is_reported(project):
    project.write("old/a.yaml", f"{OLD}    tensorflow_name: Addons>Pool\n")
    project.write("new/a.yaml", OLD)
    assert "graphs that call it `Addons>Pool` no longer find it" in project.run("compat", "old", "new", status=1).output
    project.run("compat", "new", "old")


def compat_conditions(project, before, after, status):
    """The newer op also renames the inferred attr `N`, and has the new parameters `gain` and `depth`."""
    added = "      gain: {type: float, default: null}\n      depth: {type: int, default: 1}\n"
    newer = OLD.replace(LAST_ATTR, LAST_ATTR + added).replace("N", "Count")
    project.write("old/a.yaml", f"{OLD}    requires:\n      {before}: old words\n")
    project.write("new/a.yaml", f"{newer}    requires:\n      {after}: new words\n")
    return project.run("compat", "old", "new", status=status).output


@pytest.mark.parametrize(
    "after", ["size > 1", "size > 0 and rank(x) == 2", "depth > 1", "depth > size", "gain is not None or size > 1"]
)
def test_a_condition_that_could_refuse_more_calls_breaks(project, after):
    assert "may refuse calls that worked: new words" in compat_conditions(project, "size > 0", after, status=1)


@pytest.mark.parametrize(
    "after", ["Count<9 and (size>0)", "size > 0", "size > 0 and 0 < depth <= 3", "gain is None or gain > size"]
)
def test_conditions_that_old_calls_meet_pass(project, after):
    assert "compatible" in compat_conditions(project, "size > 0 and N < 9", after, status=0)
