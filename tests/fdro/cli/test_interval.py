"""`fdro interval`, and through it the reading of CSV."""

import bz2
import gzip
import json
import lzma
import shlex
from pathlib import Path

import pytest

from fdro import confidence_interval

VALUES = [1.5, 2, 3, 1004.25]
CLEAN = "name,income\na,1.5\nb,2\nc,3\nd,1004.25\n"
ALONE = "income\n1.5\n2\n3\n1004.25\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
COMMAND = "interval f --column income"


def assert_read(result):
    assert (result["low"], result["high"]) == confidence_interval(VALUES)
    assert (result["mean"], result["n"]) == (252.6875, 4)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        ALONE,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.rstrip(),
        "\ufeff" + ALONE,
        "\n" + ALONE.replace("\n", "\n \n\n"),
        ",\n" + CLEAN.replace("\n", "\n,\n"),
        CLEAN.replace("name", "name;alias"),
        CLEAN.replace(",", ";").replace("name", "name, first"),
        CLEAN.replace("a,", '"a\n;""b""",'),
        CLEAN.replace("a,", ","),
        CLEAN.replace("name", ""),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(cli, text):
    result = cli.json(COMMAND, f=text)
    assert_read(result)
    assert result["warnings"] == []


@pytest.mark.parametrize(
    ("text", "place", "remedy"),
    [
        ("Survey\n\n" + CLEAN, "line 3, 'name,income'", "--skip-rows 2"),
        ("Survey,\nof 2020,\n" + CLEAN, "'Survey'", "--skip-rows 2"),
        ("Survey, 2020\n" + CLEAN.replace(",", ";"), "line 2, 'name;income'", "--skip-rows 1"),
        ("# 2020\n# Survey\n" + CLEAN, "line 3, 'name,income'", "--skip-rows 2"),
        ("Survey\n" + ALONE, "'Survey'", "--skip-rows 1"),
        (EUROPEAN, "line 2, column 'income' holds '1,5'", "--decimal ,"),
        (ALONE.replace(".", ","), "line 2, '1,5'", "--decimal ,"),
        (CLEAN.replace("1004.25", '"1,004.25"'), "line 5, column 'income'", "--thousands ,"),
        (CLEAN + "\ne,NA\n", "line 7, column 'income' holds 'NA'", "--missing NA"),
        (CLEAN + "e, NA \n", "line 6, column 'income' holds 'NA'", "--missing NA"),
        (CLEAN + "e,1e999\n", "line 6, column 'income' holds '1e999'", "--missing 1e999"),
        (CLEAN + '"e\n\ne",\n', "line 6, column 'income' is empty", "--drop-missing"),
        (ALONE + '""\n', "line 6, column 'income' is empty", "--drop-missing"),
        (CLEAN.replace("a,", "\xe9,").encode("cp1252"), "0xe9", "--encoding cp1252"),
        (CLEAN.encode("utf-16"), "not utf-8 text", "--encoding utf-16"),
        (CLEAN.encode("utf-16-le"), "zero byte", "--encoding utf-16-le"),
    ],
)
def test_a_fault_is_quoted_with_the_option_that_mends_it(cli, text, place, remedy):
    line = cli.refusal(COMMAND, f=text)
    assert place in line
    named = "--encoding" if "encoding" in remedy else remedy
    assert named.replace("'", "") in line.replace("'", "")
    assert_read(json.loads(cli.text(shlex.split(f"{COMMAND} {remedy} --json"))))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "e,5,6\n", "line 6, 'e,5,6', has 3 cell(s) where line 1 has 2"),
        (CLEAN.replace("a,1.5", "a,1,5"), "line 2, 'a,1,5', has 3"),
        ("name,income\na,1,5\nb,2,5\n", "line 2, 'a,1,5', has 3"),
        ("income,name\n1,a\n2\n", "line 3, '2', has 1"),
        (CLEAN.replace("b", '"b'), "quote"),
        ('name,income\n"a\nb",1\nc,?\n', "line 4"),
        (CLEAN.replace("1004", "1_004"), "'1_004.25'"),
        (CLEAN.replace("1004", "1\x00004"), "zero byte"),
        ("income,income\n1,2\n", "names 2 columns"),
        ("wage,age\n1,2\n", "'income' is not among the columns, 'wage', 'age'"),
        ("name,income\n", "no rows follow line 1"),
        ("name,income\na,\nb,\n", "empty, like the rest of that column"),
        ("name,income\n,\n", "no rows follow line 1"),
        (" \n", "f is empty"),
    ],
)
def test_a_broken_file_is_refused(cli, text, message):
    assert message in cli.refusal(COMMAND, f=text)


def test_dropped_rows_are_counted(cli):
    result = cli.json(f"{COMMAND} --missing ?", f=CLEAN + "e,\nf,?\n")
    assert_read(result)
    assert result["warnings"] == ["f: dropped 2 of 6 rows for missing cells"]


def test_stray_quotes_that_swallow_rows_are_reported(cli):
    result = cli.json(COMMAND, f=CLEAN.replace("b,", '"b,').replace("d,", '"d,'))
    assert result["warnings"] == ["f: quotes join lines 3 to 5 into one row"]


def test_a_point_among_decimal_commas_is_not_guessed(cli):
    line = cli.refusal(f"{COMMAND} --decimal ,", f=EUROPEAN.replace("1004", "1.004"))
    assert "--decimal ',' --thousands '.'" in line
    assert_read(cli.json(f"{COMMAND} --decimal , --thousands ."))


@pytest.mark.parametrize(
    ("cell", "options", "value"),
    [
        ("7685,43", "--decimal ','", 7685.43),
        ("1,234", "--decimal '.' --thousands ',' or --decimal ','", 1234),
        ("1'234.5", "--decimal '.' --thousands \"'\"", 1234.5),
        ("\u22127\u00a0685,5", "--decimal ',' --thousands ' '", -7685.5),
    ],
)
def test_only_marks_that_fit_the_number_are_suggested(cli, cell, options, value):
    assert cli.refusal(COMMAND, f=f"name;income\na;{cell}\nb;0\n").endswith(f"give {options}")
    command = f"{COMMAND} --json {options.partition(' or ')[0]}"
    assert json.loads(cli.text(shlex.split(command)))["mean"] == value / 2


@pytest.mark.parametrize("cell", ["1,5", "0,125", "1234,567", "1,2,345"])
def test_a_thousands_mark_that_does_not_group_digits_is_refused(cli, cell):
    line = cli.refusal(f"{COMMAND} --thousands ,", f=f"name;income\na;12,34,567\nb;{cell}\n")
    assert f"line 3, column 'income' holds '{cell}'" in line


@pytest.mark.parametrize("options", ["", "--decimal ,", "--thousands _"])
@pytest.mark.parametrize("value", [0.00012345678901234567, 1.2e-20, 30409.182736455463])
def test_numbers_are_read_to_the_last_digit(cli, options, value):
    cell = format(value, "_.45f" if "_" in options else ".45f")
    cell = cell.replace(".", ",") if "," in options else cell
    assert cli.json(f"interval f {options}", f=f"x\n{cell}\n0\n")["mean"] == value / 2


@pytest.mark.parametrize(
    ("first", "options"), [("\u22125", ""), ("1'000", '--thousands "\'"'), ("NA", "--missing NA")]
)
def test_no_cell_that_the_options_make_data_is_taken_for_a_header(cli, first, options):
    assert "--no-header" in cli.refusal(f"interval f {options}", f=f"{first}\n1\n3\n")


def test_a_first_row_of_numbers_is_not_taken_for_a_header(cli):
    assert "--no-header" in cli.refusal("interval f", f=ALONE.removeprefix("income\n"))
    assert_read(cli.json("interval f --no-header"))
    assert_read(cli.json("interval f --no-header --decimal ,", f="1,5\n2\n3\n1004,25"))
    assert_read(cli.json("interval f --header", f=ALONE.replace("income", "2020")))


def test_the_column_is_chosen_by_position_or_by_being_alone(cli):
    assert_read(cli.json("interval f", f=ALONE))
    assert_read(cli.json("interval f --column 2", f=CLEAN))
    assert_read(cli.json("interval f --column 2 --sep |", f=CLEAN.replace(",", "|")))
    assert "--column to choose among 'name', 'income'" in cli.refusal("interval f", f=CLEAN)


def test_spaces_as_separators_keep_the_line_numbers(cli):
    assert "line 4" in cli.refusal(
        ["interval", "f", "--column=y", "--sep= "], f="x y\n1 2\n \n3 ?\n"
    )


def test_true_and_false_are_numbers_with_a_warning(cli):
    result = cli.json("interval f", f="won\nTRUE\nFALSE\nFALSE\nFALSE\n")
    assert result["mean"] == 0.25
    assert result["warnings"] == ["f: read true as 1 and false as 0 in 'won'"]


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_are_read_and_damaged_ones_refused(cli, suffix, module):
    path, packed = Path(f"f.csv.{suffix}"), module.compress(ALONE.encode())
    path.write_bytes(packed)
    assert_read(cli.json(f"interval {path}"))
    for damaged in (packed[:-9], packed[:12] + bytes(30), ALONE.encode()):
        path.write_bytes(damaged)
        assert f"cannot read {path}" in cli.refusal(f"interval {path}")


def test_level_and_k_are_passed_on(cli):
    result = cli.json("interval f --level 0.5 --k -1", f=ALONE)
    assert (result["low"], result["high"]) == confidence_interval(VALUES, level=0.5, k=-1)


def test_the_summary_shows_names_as_text_and_enough_digits(cli):
    out = cli.text(
        "interval f", f="[/red]:smile:\x1b\n" + "".join(f"{1e9 + i}\n" for i in range(4))
    )
    assert r"'[/red]:smile:\x1b', 4 values" in out
    assert "95% interval  999999998.4736 to 1000000004.526" in out


def test_equal_values_are_refused(cli):
    assert "bounds" in cli.refusal("interval f", f="x\n3\n3\n")
