"""The disk cache within one process, where mutation testing can reach it."""

import importlib.util
import sys

import numba
import pytest

from fast._core.cache import source_digest

KERNEL = "from fast.internal import kernel_with\n@kernel_with()\ndef answer(): return 42\n"


@pytest.fixture
def is_cached(tmp_path, monkeypatch):
    """Imports a package afresh, calls its kernel, and says whether that came from the cache."""
    monkeypatch.setattr(numba.config, "DISABLE_JIT", False)
    (tmp_path / "__init__.py").write_text(KERNEL, encoding="utf-8")

    def load():
        source_digest.cache_clear()
        spec = importlib.util.spec_from_file_location("reloaded", tmp_path / "__init__.py")
        package = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "reloaded", package)
        spec.loader.exec_module(package)
        assert package.answer() == 42
        return bool(package.answer.stats.cache_hits)

    return load


def test_a_kernel_is_compiled_again_when_its_package_or_its_cache_changes(is_cached, tmp_path):
    assert [is_cached(), is_cached()] == [False, True]
    (tmp_path / "other.py").write_text("CONSTANT = 1", encoding="utf-8")
    assert [is_cached(), is_cached()] == [False, True]
    for pattern in ("*.nbc", "*.nbi"):
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(file.read_bytes()[:99])
        assert [is_cached(), is_cached()] == [False, True]
