"""A mistake in `fast` cannot hide in `reference`, and importing the product stays light."""

import ast
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = {"fast", "reference", "fdro", "proofs_check"}


@pytest.mark.parametrize("package", ["fast", "reference"])
def test_package_imports_no_other(package):
    imported = set()
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module or package)
    assert {name.partition(".")[0] for name in imported} & PACKAGES == {package}


@pytest.mark.parametrize("package", sorted(PACKAGES))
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
    assert not loaded & {"cvxpy", "matplotlib", "torch"}
