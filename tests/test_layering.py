"""A mistake in `fast` cannot hide in `reference`, and importing the product stays light."""

import ast
import graphlib
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "reference": set(),
    "fast": set(),
    "fdro": {"fast", "reference"},
    "proofs_check": {"fast", "reference", "fdro"},
    "experiments": {"fast", "reference", "fdro"},
}
PUBLIC = ["fast", "fdro", "fdro.testing", "proofs_check", "reference"]
LAYERS = {
    "fast": ["_core", "_bisection", "_search", "_trees", "_algorithm1"],
    "fdro": ["_core", "_weights", "_linear", "_dask", "_risk", "_estimators"],
    "proofs_check": ["_prover", "_runner", "_steps", "_report"],
}


def imports_in(path):
    """The dotted name of everything that a file imports, also inside its functions."""
    names = set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = node.module
            if node.level:
                assert path.name == "__init__.pyi", f"{path} has a relative import"
                module = ".".join([*path.parent.relative_to(ROOT).parts, module])
            names.update(f"{module}.{alias.name}" for alias in node.names)
    return names


def imports_of(folder):
    names = set().union(*map(imports_in, (ROOT / folder).rglob("*.py")))
    assert names
    return names


def home_of(name):
    """The path, in parts and without a suffix, of the file that a dotted name comes from."""
    parts = name.split(".")
    while not (path := ROOT.joinpath(*parts)).is_dir():
        if path.with_suffix(".py").exists():
            return tuple(parts)
        parts.pop()
    return (*parts, "__init__")


def under(names, *modules):
    return {name for name in names for module in modules if f"{name}.".startswith(f"{module}.")}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_the_public_modules_of_those_below_it(package):
    foreign = under(imports_of(package), *MAY_IMPORT.keys() - {package})
    assert foreign == under(foreign, *MAY_IMPORT[package])
    assert not {name for name in foreign if "._" in name}


@pytest.mark.parametrize("package", LAYERS)
def test_a_layer_imports_only_those_below_it(package):
    for height, layer in enumerate(LAYERS[package], start=1):
        allowed = [f"{package}.{name}" for name in LAYERS[package][:height]]
        own = under(imports_of(f"{package}/{layer}"), package)
        assert own == under(own, *allowed), layer


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_the_files_and_folders_in_each_folder_import_one_another_without_a_cycle(package):
    order = graphlib.TopologicalSorter()
    for path in (ROOT / package).rglob("*.py*"):
        if path.suffix in (".py", ".pyi"):
            source = path.relative_to(ROOT).with_suffix("").parts
            for target in set(map(home_of, under(imports_in(path), package))) - {source}:
                depth = next(i for i in range(1, len(source) + 1) if source[:i] != target[:i])
                order.add("/".join(source[:depth]), "/".join(target[:depth]))
    assert list(order.static_order())  # it raises a CycleError that names the cycle


def test_reading_files_knows_nothing_of_the_command_line():
    used = imports_of("fdro/_cli/files")
    assert under(used, "argparse", "fdro._cli") == under(used, "fdro._cli.files")


def test_the_command_line_does_not_reach_into_the_solver():
    choices_of_loss = "fdro._linear.losses.loss_names"
    assert under(imports_of("fdro/_cli"), "fdro._linear") <= {choices_of_loss}


@pytest.mark.parametrize("package", PUBLIC)
def test_every_public_name_can_be_found(package):
    module = importlib.import_module(package)
    assert set(module.__all__) <= set(dir(module))
    assert all(hasattr(module, name) for name in module.__all__)
    assert not hasattr(module, "misspelt")


def test_importing_loads_no_heavy_library():
    script = "import sys; from fast import *; from fdro import *; print(*sys.modules)"
    loaded = set(
        subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    )
    assert "numba" in loaded
    assert not loaded & {"cvxpy", "dask", "hypothesis", "matplotlib", "torch", "z3"}
