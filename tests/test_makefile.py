"""make says in one line that Python is too old, and leaves no environment that blocks a retry."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")

# It runs `-c CODE` as Python 3.9 would, as far as the version goes.
OLD_PYTHON = f"""#!/bin/sh
exec "{sys.executable}" -c "import sys; sys.version_info = (3, 9, 0); $2"
"""


def first_complaint(folder, python_at, *settings):
    python = folder / python_at
    python.parent.mkdir(parents=True, exist_ok=True)
    python.write_text(OLD_PYTHON, encoding="utf-8")
    python.chmod(0o755)
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(Path(__file__).parents[1] / name, folder)
    command = ["make", "VENV=.venv", *settings, ".venv/.has-test"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode != 0
    return result.stderr.splitlines()[0]


def test_an_old_python_makes_no_environment(tmp_path):
    assert "not Python 3.11 or later" in first_complaint(tmp_path, "old", "PYTHON=./old")
    assert not (tmp_path / ".venv").exists()


def test_an_environment_left_by_an_old_python_is_named(tmp_path):
    assert "older than 3.11: delete it" in first_complaint(tmp_path, ".venv/bin/python")
