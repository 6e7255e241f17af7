"""The disk cache of compiled kernels is used when it is valid, and harmless when it is not."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core.caching import FunctionCache

from fast._core.cache import CheckedFiles
from fast._core.compile import kernel

pytestmark = pytest.mark.heavy

ROOT = Path(__file__).parents[3]
CALLEE = "from fast.internal import kernel\n@kernel\ndef inner(): return {}\n"
CALLER = """
from fast.internal import kernel
from demo.callee import inner
@kernel
def outer(): return inner()
"""


@pytest.fixture
def demo(tmp_path):
    """A package in which one kernel calls another from a second file."""
    (tmp_path / "demo").mkdir()
    for name, text in {"__init__": "", "callee": CALLEE.format(1), "caller": CALLER}.items():
        (tmp_path / "demo" / f"{name}.py").write_text(text, encoding="utf-8")
    return tmp_path / "demo"


def call(demo, before="pass"):
    """The kernel's answer in a new process, and whether it came from the cache."""
    script = f"{before}; from demo.caller import outer; print(outer(), len(outer.stats.cache_hits))"
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    output = subprocess.check_output(
        [sys.executable, "-B", "-c", script],
        cwd=demo.parent,
        env=environment | {"PYTHONPATH": str(ROOT)},
        text=True,
    )
    answer, hits = map(int, output.split())
    return answer, "cached" if hits else "compiled"


def test_an_upgrade_of_a_callee_in_another_file_takes_effect(demo):
    assert call(demo) == (1, "compiled")
    files = len(list(demo.rglob("*.nb?")))
    (demo / "callee.py").write_text(CALLEE.format(2), encoding="utf-8")
    assert call(demo) == (2, "compiled")
    assert call(demo) == (2, "cached")
    assert len(list(demo.rglob("*.nb?"))) == files


def test_a_damaged_cache_costs_one_compilation(demo):
    call(demo)
    (index,), (code,) = demo.rglob("caller*.nbi"), demo.rglob("callee*.nbc")
    index.write_bytes(b"")
    code.write_bytes(code.read_bytes()[:100])
    assert call(demo) == (1, "compiled")
    assert call(demo) == (1, "cached")


def test_zeros_inside_the_machine_code_cost_one_compilation(demo):
    call(demo)
    for code in demo.rglob("*.nbc"):
        with code.open("r+b") as file:
            file.seek(256)  # The machine code comes first, and the pickle around it stays valid.
            file.write(bytes(512))
    assert call(demo) == (1, "compiled")
    assert call(demo) == (1, "cached")


def test_code_for_another_signature_is_not_run(tmp_path):
    files = CheckedFiles(tmp_path, "kernel", source_stamp=0)
    files.save("integers", "code for integers")
    files.save("floats", "code for floats")
    first, second = sorted(tmp_path.glob("*.nbc"))
    first.write_bytes(second.read_bytes())
    assert (files.load("integers"), files.load("floats")) == (None, "code for floats")


def test_a_full_disk_neither_fails_nor_revives_old_code(demo):
    pytest.importorskip("resource")
    call(demo)
    (demo / "callee.py").write_text(CALLEE.format(2), encoding="utf-8")
    # An index fits in 4 kB, and machine code does not.
    limit = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (4096, 4096))"
    assert call(demo, before=limit) == (2, "compiled")
    assert call(demo) == (2, "compiled")


def test_ctrl_c_waits_until_numba_has_loaded_a_kernel(monkeypatch, request):
    # A shell starts a background job with Ctrl-C ignored.
    loaded, earlier = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))

    def load(*arguments):
        signal.raise_signal(signal.SIGINT)
        loaded.append(True)

    monkeypatch.setattr(FunctionCache, "load_overload", load)
    with pytest.raises(KeyboardInterrupt):
        kernel(lambda: 1)()
    assert loaded
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
