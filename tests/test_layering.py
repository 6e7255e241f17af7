"""A mistake in `fast` cannot hide in `reference`, and importing the product stays light."""

import ast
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
LAYERS_OF_FAST = ["_core", "_bisection", "_search", "_trees", "_algorithm1"]


def imports_of(folder):
    """The dotted name of everything that the files under a folder import."""
    names = set()
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} hides a module behind a relative import"
                names.update(f"{node.module}.{alias.name}" for alias in node.names)
    assert names
    return names


def under(names, *modules):
    return {name for name in names for module in modules if f"{name}.".startswith(f"{module}.")}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_a_package_imports_only_the_public_modules_of_those_below_it(package):
    foreign = under(imports_of(package), *MAY_IMPORT.keys() - {package})
    assert foreign == under(foreign, *MAY_IMPORT[package])
    assert not {name for name in foreign if "._" in name}


@pytest.mark.parametrize("layer", LAYERS_OF_FAST)
def test_a_layer_of_fast_imports_only_those_below_it(layer):
    allowed = [f"fast.{name}" for name in LAYERS_OF_FAST[: LAYERS_OF_FAST.index(layer) + 1]]
    own = under(imports_of(f"fast/{layer}"), "fast")
    assert own == under(own, *allowed)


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
