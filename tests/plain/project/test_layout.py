import ast
from collections import Counter

from tests.plain.project.helpers import ROOT, SOURCE

TESTS = [path.relative_to(ROOT) for path in (ROOT / "tests").rglob("*.py")]


def parsed(path):
    return ast.parse((ROOT / path).read_bytes())


def class_names(node, prefix=""):
    """Yield the names of the classes in a module. One inside a class is known by both names, as Job.State is."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef):
            yield prefix + child.name
            yield from class_names(child, f"{prefix}{child.name}.")
        else:
            yield from class_names(child, prefix)


def test_no_folder_but_that_of_the_commands_has_more_than_30_modules():
    sizes = Counter(path.parent.as_posix() for path in SOURCE + TESTS if path.name != "__init__.py")
    assert {folder for folder, size in sizes.items() if size > 30} == {"annotation/management/commands"}


def test_no_class_name_is_defined_twice_unless_django_requires_it():
    times = Counter(name for path in SOURCE for name in class_names(parsed(path)))
    assert {name for name, count in times.items() if count > 1} == {"Command", "Migration"}


def test_every_package_says_what_it_is_for():
    packages = [path for path in SOURCE if path.name == "__init__.py"]
    assert len(packages) > 50
    assert [path.as_posix() for path in packages if not ast.get_docstring(parsed(path))] == []
