"""Users' own templates."""

import pytest


@pytest.fixture
def project(project):
    project.copy_library("signatures")
    project.write("pyproject.toml", '[tool.opwright]\ntemplate_dirs = ["templates"]')
    return project


def test_a_template_can_be_replaced_or_built_upon(project):
    project.write("templates/init.py.jinja", '{% include "opwright/init.py.jinja" %}\nVERSION = "1.2"\n')
    project.write("templates/reference.md.jinja", "{{ category.public_ops | map(attribute='name') | join(' ') }}\n")
    project.generate()
    assert (project.load().VERSION, project.load().logistic(0.0)) == ("1.2", 0.5)
    assert project.files()["docs/math.md"] == b"Logistic Outer Swish\n"
    project.write("templates/reference.md.jinja", "Edited\n")
    assert "+Edited" in project.generate("--check", status=1).stdout


def test_a_template_cannot_drop_the_check_of_the_version(project):
    project.write("defs/tied.yaml", "ops: {Tied: {summary: Tied., kernel: 'opwright.kernels.shared.axes:tied'}}")
    project.write("templates/init.py.jinja", "VERSION = '1.2'\n")
    [fault] = project.faults()
    assert fault.startswith("templates/init.py.jinja:1:1: this package runs only on the Opwright that generates it")


def test_other_templates_are_outputs_of_their_own(project):
    project.write("templates/_c.jinja", "{% macro declare(op) %}void {{ op.snake_name }}(void);{% endmacro %}")
    project.write(
        "templates/include/{category}.h.jinja",
        '\ufeff{% import "_c.jinja" as c %}\r\n{% for op in category.definitions %}\r\n'
        "{{ c.declare(op) }}\r\n{% endfor %}",
    )
    project.write("templates/count.txt.jinja", "{{ package.ops | length }}")
    project.generate()
    assert project.files()["include/math.h"] == b"void logistic(void);\nvoid outer(void);\nvoid swish(void);\n"
    assert project.files()["count.txt"] == b"11"
    (project.root / "templates/include/{category}.h.jinja").unlink()
    project.generate()
    assert not (project.root / "my_ops/include").exists()


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.h.jinja", "one\n{% for %}\n", "templates/a.h.jinja:2:1: TemplateSyntaxError"),
        ("a.h.jinja", "one\n\n{{ package.opz }}\n", "templates/a.h.jinja:3:1: UndefinedError"),
        ("a.h.jinja", "{{ package.format // 0 }}", "templates/a.h.jinja:1:1: ZeroDivisionError"),
        ("a.h.jinja", '\n{% include "gone" %}', "templates/a.h.jinja:2:1: TemplateNotFound"),
        ("a.h.jinja", b"caf\xe9", "templates/a.h.jinja:1:1: this is not UTF-8"),
        ("_module.jinja", "\n{{ | }}", "templates/_module.jinja:2:1: TemplateSyntaxError"),
        ("math_ops.py.jinja", "", "templates/math_ops.py.jinja:1:1: the generator already writes math_ops.py"),
    ],
)
def test_a_fault_in_a_template_has_its_line(project, name, text, expected):
    project.write(f"templates/{name}", text)
    [fault] = project.faults()
    assert fault.startswith(expected)
