"""Files that are easily misread. Where a message gives advice, the test follows it."""

import gzip
import re
import tracemalloc
from pathlib import Path

import pytest

from fdro._cli.files import files, memory

XY = "x,y\n1,{0}\n2,{1}\n3,{0}\n4,{1}\n2.5,{2}\n3.5,{2}\n"


@pytest.mark.parametrize(
    ("text", "options", "mean"),
    [
        ("v\n1\n2\n-999 \n", "--missing=-999", 1.5),
        ("v\n1,000.5\n2\n-999.00\n", "--missing=-999 --thousands ,", 501.25),
        ("v\n1\n2\n-99,90\n", "--missing=-99,9 --decimal ,", 1.5),
        ("v\n1\n2\n-99,90\n", "--missing=-99.9 --decimal ,", 1.5),
        ("v\n1\n2\n1.000\n", "--missing=1.000 --decimal , --thousands .", 1.5),
        ("v\n1\n2\n NA \n", "--missing NA", 1.5),
        ("v\n1\n2\n--\n", "--missing=--", 1.5),
        ("1 10\n2 20 \n3 30\n4 40\n", "--sep ' ' --no-header --column 2", 25),
        ("1 10 \n2  20\n3 30\n4 40\n", "--sep ' ' --no-header --column 2", 25),
        ('"x" "v"\n"1" 5 10\n"2" 6 20\n', "--sep ' ' --column v", 15),
        ('"x","v"\n"1",5,10\n"2",6,20\n', "--column 1", 5.5),
        ("x\tv\n1\t5\t10\n2\t6\t20\n", "--column v", 15),
        ("AGE,INCOME\n1,10\n2,20\n", "--column income", 15),
        ("Income,income\n1,10\n2,20\n", "--column income", 15),
        (f"note,v\n{'x' * 200_000},10\nb,20\n", "--column v", 15),
        ("x,v\n1,10,\n,20,\n3,,\n", "--column v --drop-missing", 15),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_mean_is_right(cli, text, options, mean):
    assert cli.json(f"interval f {options}", f=text)["mean"] == mean


def test_a_name_in_another_case_must_be_the_only_match(cli):
    assert "names 2" in cli.refusal("interval f --column income", f="Income,INCOME\n1,2\n")


def test_a_short_row_between_spaces_is_refused(cli):
    text = "a b c\n" + "1 2 3\n" * 40 + "1  3\n"
    assert "line 42" in cli.refusal("interval f --sep ' ' --column b", f=text)


def test_a_mark_with_a_space_is_no_class(cli):
    assert cli.json("fit f --missing ?", f=XY.format("a", "b", "? "))["classes"] == ["a", "b"]


@pytest.mark.parametrize(("one", "other"), [("1.1", "1.10"), ("01", "1")])
def test_two_spellings_of_a_number_are_never_merged_silently(cli, one, other):
    assert cli.json("fit f", f=XY.format(one, other, one))["classes"] == [one, other]
    (warning,) = cli.json("fit f --rho 0", f=XY.format(one, other, "2"))["warnings"]
    assert f"'{one}', '{other}', which count as one class" in warning
    assert "--categorical" in warning
    assert cli.json("fit f --categorical y")["classes"] == [one, other, "2"]


def test_labels_that_look_alike_warn(cli):
    assert "'Yes', 'yes'" in cli.json("fit f", f=XY.format("no", "yes", "Yes"))["warnings"][0]


def test_a_row_of_totals_warns(cli):
    (warning,) = cli.json("interval f --column v", f="c,v\na,10\nb,20\nc,30\nTotal,60")["warnings"]
    assert "the last row is the sum of the others" in warning
    assert "sum of the others" in cli.json("fit f", f=XY.format(0, 1, 1) + "16,0")["warnings"][0]
    assert cli.json("interval f", f="v\n1\n2\n3\n")["warnings"] == []


def test_libsvm_with_several_labels_is_refused(cli):
    text = "1,2 1:1 2:2\n2,3 1:1 2:2\n1,2 1:1 2:2\n"
    assert "with one label" in cli.refusal("fit f --no-header", f=text)


def test_a_table_with_times_is_not_libsvm_once_it_has_a_separator(cli):
    text = "".join(f"{row}\t08:3{row}\t{row % 3}.5\t{row % 2}\n" for row in range(8))
    assert "give its --sep" in cli.refusal("fit f --no-header", f=text)
    assert "--ignore 2" in cli.refusal(r"fit f --no-header --sep '\t'")
    assert cli.json(r"fit f --no-header --sep '\t' --ignore 2")["features"] == ["1", "3"]


@pytest.mark.parametrize(
    ("command", "text", "cause"),
    [
        ("interval f", "1 1:2 3:4\n-1 2:1\n", "LIBSVM"),
        ("interval f --no-header", "1\n-1 2:1\n", "LIBSVM"),
        ("interval f", b"PAR1\x15\x04\x15\x80\x00PAR1", "Parquet"),
        ("interval f", "v\n0.5\n(0.216)\n", "holds '(0.216)'"),
        ("interval f", "v\n08:30\n09:15\n", "plain numbers"),
        ("interval f", 'v\n1.5\n"2,5"\n', "plain numbers"),
        ("fit f", "x,y\n" + "".join(f"{j},Ann{j}\n" for j in range(30)), "like names"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_cause_is_named_with_no_advice_that_would_fail(cli, command, text, cause):
    line = cli.refusal(command, f=text)
    assert cause in line
    assert not re.search("--(missing|loss|no-header|sep|decimal|skip-rows)", line)


PEOPLE = "".join(f"p{j},{'ab'[j % 2]},{'cd'[j // 6]},{j},{'ny'[j % 3 > 0]}\n" for j in range(12))


@pytest.mark.parametrize(
    ("command", "text", "advice"),
    [
        ("interval f --column v", "x v\n1 10\n2 20\n", "--sep ' '"),
        ("interval f --no-header --column 2", "1|10\n2|20\n", "--sep '|'"),
        ("interval f", "v\n1\n-\n2\n", "--missing='-'"),
        ("fit f --ignore 1", PEOPLE, "--no-header"),
        ("fit f", re.sub(r"p\d+,|\d+,", "", PEOPLE), "--no-header"),
        ("fit f --no-header", PEOPLE, "--ignore 1"),
        ("fit f --no-header --ignore 1", "People\n" + PEOPLE, "--skip-rows 1"),
        ("fit f", "full name,s,t,x,y\n" + PEOPLE, "--ignore 'full name'"),
        ("fit f --loss squared_error", XY.format("a", "b", "b"), "--loss log_loss"),
        ("fit f", XY.format(0.5, 1.5, 2.5), "--loss squared_error"),
    ],
    ids=lambda value: value[:25],
)
def test_the_advice_works(cli, command, text, advice):
    assert advice in cli.refusal(command, f=text)
    assert cli.json(f"{command} {advice}")["n"] == len(re.findall(r"(?m)^.*(\d|,[cd],)", text))


def test_all_the_unusable_columns_are_reported_at_once(cli):
    rows = (f"p{j},q{j},{j or '?'},${j},{j or ''},{j},{j % 2}\n" for j in range(12))
    line = cli.refusal("fit f", f="a,b,c,d,e,x,y\n" + "".join(rows))
    assert re.findall(r"column '(\w)'", line) == list("abcde")
    advice = ["--ignore a --ignore b", "--missing '?'", "--ignore d", "--impute"]
    assert all(part in line for part in advice)
    assert cli.json(" ".join(["fit f", *advice]))["d"] == 3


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
