"""Encodings, compressed files, workbooks and Parquet."""

import bz2
import gzip
import lzma
import sys
import tracemalloc
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest

from fdro._cli.files import files
from fdro._core import memory

TEXT = "name,v\n\xe9,1\nb,2\n"
FRAME = pd.DataFrame(
    {
        "id": range(12),
        "day": pd.date_range("2024-03-01", periods=12, freq="36h"),
        "city": ["Oslo", "oslo", "Bern", None] * 3,
        "share": [f"{j},5%" for j in (1, 7, 2, 9)] * 3,
        "litres": [25.461, 1.5, 3.125] * 4,
        "member": [True, False] * 6,
        "y": [0, 1, 1, 0, 1, 0] * 2,
    }
)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_an_encoding_is_never_guessed(cli, encoding):
    text = TEXT.replace("\xe9", "a") if encoding == "utf-16-le" else TEXT
    assert "give its --encoding" in cli.refusal("interval f --column v", f=text.encode(encoding))
    assert cli.json(f"interval f --column v --encoding {encoding}")["mean"] == 1.5


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_is_read_whole_or_refused(cli, suffix, module):
    path, command = Path(f"f.csv.{suffix}"), f"interval f.csv.{suffix} --column v"
    first, second = module.compress(TEXT.encode()), module.compress(b"c,6\n")
    for padding in [b""] if suffix == "bz2" else [b"", bytes(4)]:
        path.write_bytes(first + padding + second)
        assert cli.json(command)["mean"] == 3
    for damaged in (second[:-9], second[:12] + bytes(30), b"xx" + second[2:]):
        for content in (damaged, first + damaged):
            path.write_bytes(content)
            assert f"cannot read {path}" in cli.refusal(command)


def test_a_small_file_that_unpacks_to_too_much_is_refused_early(cli, monkeypatch):
    monkeypatch.setattr(memory, "CONTAINER_LIMITS", ["limit"])
    monkeypatch.setattr(files, "TYPICAL_AFTER", 2**22)
    Path("f.gz").write_bytes(gzip.compress(b"1\n" * 2**22) * 5000)  # 40 GB
    tracemalloc.start()
    line = cli.refusal("interval f.gz", limit=str(2**30))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "reading f.gz needs" in line
    assert peak < 2**26
    Path("f.xz").write_bytes(lzma.compress(b"1\n" * 2**20, preset=0) * 5000)
    assert "unpacks to more than" in cli.refusal("interval f.xz", limit=str(2**26))


@pytest.mark.parametrize("path", ["f.xlsx", "f.parquet"])
def test_a_workbook_and_parquet_give_the_fit_of_csv(cli, path):
    if path == "f.xlsx":
        FRAME.to_excel(path, index=False, startrow=2, startcol=1)
    else:
        FRAME.assign(litres=FRAME["litres"].map(str).map(Decimal)).set_index("id").to_parquet(path)
    expected = cli.json("fit f --impute --rho 0", f=FRAME.to_csv(index=False))
    result = cli.json(f"fit {path} --impute --rho 0 --model-out m")
    assert (result["features"], result["coef"]) == (expected["features"], expected["coef"])
    assert (
        cli.json(f"predict m {path}")["probabilities"] == cli.json("predict m f")["probabilities"]
    )
    assert "column 'city' has a gap" in cli.refusal(f"fit {path}")


def test_a_number_in_a_workbook_is_never_regrouped(cli):
    pd.DataFrame({"a": ["1,5", "2,5"], "v": [25.461, 1.125]}).to_excel("f.xlsx", index=False)
    for options in ("", "--decimal ,"):
        assert cli.json(f"interval f.xlsx --column v {options}")["mean"] == (25.461 + 1.125) / 2


def test_a_stored_number_does_not_decide_a_comma_in_a_text(cli):
    pd.DataFrame({"v": ["1,500", "2,500"], "w": [0.5, 0.25]}).to_excel("f.xlsx", index=False)
    assert "'1,500'" in cli.refusal("interval f.xlsx --column v")
    assert cli.json("interval f.xlsx --column v --decimal ,")["mean"] == 2
    assert cli.json("interval f.xlsx --column v --decimal .")["mean"] == 2000
    pd.DataFrame({"v": ["1,500", "2,500"], "w": ["0.5", "0.25"]}).to_excel("f.xlsx", index=False)
    assert cli.json("interval f.xlsx --column v")["mean"] == 2000


@pytest.mark.parametrize("training", ["f.xlsx --decimal ,", "f.xlsx --thousands .", "f"])
def test_a_workbook_is_predicted_with_the_decimal_mark_of_its_fit(cli, training):
    frame = pd.DataFrame({"x": ["1,500", "2,250", "4,125"], "y": [1.5, 2.25, 4.125]})
    frame.to_excel("f.xlsx", index=False)
    frame[:2].to_excel("t.xlsx", index=False)
    command = f"fit {training} --loss squared_error --rho 0 --alpha 1e-12 --model-out m"
    cli.text(command, f="x;y\n1,5;1,5\n2,25;2,25\n5;5\n")
    assert cli.json("predict m f.xlsx")["predictions"] == pytest.approx([1.5, 2.25, 4.125])
    assert cli.json("predict m t.xlsx")["predictions"] == pytest.approx([1.5, 2.25])


@pytest.mark.parametrize("options", ["", "--decimal ,"])
def test_a_number_in_parquet_is_never_regrouped(cli, options):
    pd.DataFrame({"a": ["1,5", "2,5"] * 2, "y": [25.461, 1.125] * 2}).to_parquet("f.parquet")
    assert cli.json(f"fit f.parquet --rho 0 {options}")["classes"] == [1.125, 25.461]


def test_totals_can_be_skipped_in_parquet(cli):
    pd.DataFrame({"v": [1, 2, 6, 9]}).to_parquet("f.parquet")
    assert "--skip-footer 1" in cli.refusal("interval f.parquet")
    assert cli.json("interval f.parquet --skip-footer 1")["mean"] == 3


def test_a_sheet_is_chosen_among_several_and_the_model_remembers_it(cli):
    with pd.ExcelWriter("f.xlsx") as book:
        FRAME[["y"]].to_excel(book, sheet_name="notes")
        FRAME[["litres", "y"]].to_excel(book, sheet_name="data", index=False)
    assert "give --sheet to choose among 'notes', 'data'" in cli.refusal("fit f.xlsx")
    cli.text("fit f.xlsx --sheet data --rho 0 --model-out m")
    assert len(cli.json("predict m f.xlsx")["predictions"]) == 12


@pytest.mark.parametrize("path", ["f.xlsx", "f.parquet"])
def test_a_damaged_or_absent_binary_file_gets_one_line(cli, path):
    assert f"cannot read {path}: No such file" in cli.refusal(f"interval {path}")
    Path(path).write_text(TEXT, encoding="utf-8")
    assert f"cannot read {path}" in cli.refusal(f"interval {path}")


def test_a_missing_extra_is_named(cli, monkeypatch):
    FRAME.to_excel("f.xlsx")
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    assert "pip install 'fdro[excel]'" in cli.refusal("fit f.xlsx")
