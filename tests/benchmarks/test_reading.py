"""Reading 100 MB of CSV, up to the X and y of a fit, against `pandas.read_csv` alone.

Each is measured three times, in a fresh process, and the least cost counts.
The time is that of all threads together: since 3.1, pandas may spread a file over the cores.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

MEGABYTES = 100
MEASURE = """
import json, re, sys, time
import pandas
from fdro._cli.files.training import CsvOptions, Roles, read_training

def peak():  # getrusage would start from the parent's peak
    return int(re.search(r"VmHWM:(.*)kB", open("/proc/self/status").read())[1])

path, reader = sys.argv[1:]
before, start = peak(), time.process_time()
if reader == "pandas":
    pandas.read_csv(path)
else:
    read_training(path, CsvOptions(), Roles(), classify=None)
print(json.dumps([time.process_time() - start, peak() - before]))
"""


def block_of_rows(kind, rows=20_000):
    rng = np.random.default_rng(0)
    if kind == "words and integers":  # as in Adult
        words = np.array([f"category-{j}" for j in range(12)])
        cells = np.hstack([rng.integers(1000, size=(rows, 6)), rng.choice(words, (rows, 8))])
    else:
        cells = rng.normal(size=(rows, 20)).round(4 if kind == "short numbers" else 17)
    return pd.DataFrame(cells).add_prefix("x").assign(y=rng.integers(2, size=rows))


@pytest.mark.skipif(sys.platform != "linux", reason="reads its memory from /proc")
@pytest.mark.parametrize("kind", ["short numbers", "long numbers", "words and integers"])
def test_reading_csv(kind, tmp_path, figure):
    header, body = block_of_rows(kind).to_csv(index=False).split("\n", 1)
    path = tmp_path / "table.csv"
    with path.open("w") as stream:
        stream.writelines([header, "\n", *[body] * round(MEGABYTES * 1e6 / len(body))])

    def cost(reader):
        command = [sys.executable, "-c", MEASURE, path, reader]
        runs = [subprocess.check_output(command, cwd=Path(__file__).parents[2]) for _ in range(3)]
        return np.min([json.loads(run) for run in runs], axis=0)

    time, memory = cost("fdro") / cost("pandas")
    path.unlink()
    figure(f"100 MB of CSV, {kind}: CPU time over pandas.read_csv", time, at_most=3)
    figure(f"100 MB of CSV, {kind}: peak memory over pandas.read_csv", memory, at_most=3)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the CPU time of its children")
def test_interval_on_a_tiny_file(tmp_path, figure):
    """Nearly all the time goes to imports. The script loads what release 0.2's command did."""
    path = tmp_path / "f"
    path.write_text("x\n1\n2\n4\n")
    script = (
        "import sys, fdro, pandas, rich.progress, sklearn.datasets\n"
        "fdro.confidence_interval(pandas.read_csv(sys.argv[1])['x'])"
    )

    def cost(*arguments):
        before = os.times()
        subprocess.check_output([sys.executable, *arguments, path], cwd=Path(__file__).parents[2])
        return sum(os.times()[2:4]) - sum(before[2:4])

    pairs = [(cost("-m", "fdro", "interval"), cost("-c", script)) for _ in range(4)]
    command, with_scikit_learn = np.min(pairs, axis=0)
    name = "`fdro interval`, tiny file: CPU time over a script that loads scikit-learn"
    figure(name, command / with_scikit_learn, at_most=0.6)
