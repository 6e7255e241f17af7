"""Numbers, dates and gaps as people write them."""

import re
from datetime import date

import pytest

pytestmark = pytest.mark.filterwarnings("ignore:f. dropped")


def tsv(*cells):
    return "name\tv\n" + "".join(f"a\t{cell}\n" for cell in cells)


def days(*dates):
    return [(date.fromisoformat(text) - date(1970, 1, 1)).days for text in dates]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "2,25", "3"], [1.5, 2.25, 3]),
        (["1,234.50", "12,34,567", ".5"], [1234.5, 1234567, 0.5]),
        (["1.234,5", "25.461"], [1234.5, 25461]),
        (["1'234.5", "7"], [1234.5, 7]),
        (["\u22127\u00a0685,5", "1 000"], [-7685.5, 1000]),
        (["0,125", "1,500"], [0.125, 1.5]),
        (["25.461", "1.500"], [25.461, 1.5]),
        (["$3", "-$1,200.50", "$-2", "($4)", "0"], [3, -1200.5, -2, -4, 0]),
        (["12%", "0.5 %"], [12, 0.5]),
        (["5 kg", "7.5kg"], [5, 7.5]),
        (["1 year", "2 years"], [1, 2]),
        (["R$ 3,5", "R$ 4"], [3.5, 4]),
        (["USD 3", "4 USD"], [3, 4]),
        (["(0.25)", "0.5-", "\uff11\uff0e\uff15"], [-0.25, -0.5, 1.5]),
        (["'3'", "'4'"], [3, 4]),
        (["TRUE", "false"], [1, 0]),
        (["2024-03-01", "1 Mar 2024", "March 1, 2024", "1-Mar-24"], days("2024-03-01") * 4),
        (["31/03/2024", "01/02/2024", "2024/2/1"], days("2024-03-31", "2024-02-01", "2024-02-01")),
        (["3/31/24", "1/2/55"], days("2024-03-31", "1955-01-02")),
        (["01.02.2024", "02.03.2024"], days("2024-02-01", "2024-03-02")),
        (["03.2024", "11.2024"], days("2024-03-01", "2024-11-01")),
        (["01.2024", "12.5"], [1.2024, 12.5]),
        (["2024-03", "Apr 2024"], days("2024-03-01", "2024-04-01")),
        (["1970-01-02T13:00+01:00", "1970-01-02 6:00 PM"], [1.5, 1.75]),
        (["08:30", "9:15"], [8.5, 9.25]),
        (["12:30 AM", "12:00 PM", "1:15pm"], [0.5, 12, 13.25]),
        (["18.00.00", "19.30.00"], [18, 19.5]),
    ],
    ids=str,
)
def test_a_column_with_one_reading_needs_no_option(column, cells, values):
    assert column(tsv(*cells), "--column=v") == values


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a;v\n1,5;25.461\n", 25461),
        ('a,v\n"27,3",25.461\n', 25461),
        ('a,v\n2.5,"1,500"\n', 1500),
        ("a,v\n31/03/2024,01/02/1970\n", 31),
        ("a,v\n03/31/2024,01/02/1970\n", 1),
        ("a;v\n0,5;1,500\n", 1.5),
        ("a;v\n1,5;25.46\n", 25.46),
        ("a;v\n" + "1;25.461\n" * 200 + "1,5;25.461\n", 25461),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_the_other_columns_decide_a_doubtful_one(column, text, value):
    assert column(text, "--column=v")[0] == value


@pytest.mark.parametrize(
    ("text", "both", "readings"),
    [
        (tsv("1,500", "2"), "1500 .* 1.5 ", {"--decimal .": 1500, "--decimal ,": 1.5}),
        ("a;v\n1;10.370\n", "10.37 .* 10370 ", {"--decimal .": 10.37, "--decimal ,": 10370}),
        ("a;v\n01.2024;10.370\n", "10.37 .* 10370 ", {"--decimal ,": 10370}),
        ("a|b|v\n1,5|2.5|1.250\n", "1.25 .* 1250 ", {"--decimal .": 1.25, "--decimal ,": 1250}),
        (
            tsv("01/02/1970", "03/04/1970"),
            "1970-02-01 .* 1970-01-02 ",
            {"--dates day-first": 31, "--dates month-first": 1},
        ),
    ],
)
def test_two_readings_are_both_named(column, text, both, readings):
    with pytest.raises(ValueError, match=f"line 2, column 'v' .*{both}.*{' or '.join(readings)}"):
        column(text, "--column=v")
    for option, value in readings.items():
        assert column(text, "--column=v", *option.split())[0] == value


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["1.5", "2.5", "3,5"], "", "line 4, column 'v' holds '3,5'"),
        (["5 kg", "3 lb"], "", "differ in their units"),
        (["5k", "700"], "", "differ in their units"),
        (["1", "about 2"], "", "holds 'about 2'"),
        (["1", "1_004"], "", "holds '1_004'"),
        (["1", "inf"], "", "holds 'inf', not a finite number"),
        (["1", "#DIV/0!"], "", "holds '#DIV/0!'"),
        (["1", "--3"], "", "holds '--3'"),
        (["2024-02-28", "2024-02-30"], "", "holds '2024-02-30', not a date"),
        (["2024-02-28", "now"], "", "holds 'now'"),
        (["31/03/2024", "03/31/2024"], "", "not a date"),
        (["24/03/01", "24/03/15", "24/04/09"], "", "year may come first or last"),
        (["59:30", "1:02:00"], "", "holds '59:30'"),
        (["2", "1.5"], "--decimal=,", "holds '1.5'"),
        *((["1,000", cell], "--thousands=,", repr(cell)) for cell in ("1,5", "0,125", "1,2,345")),
    ],
    ids=str,
)
def test_a_cell_with_no_reading_is_quoted(column, cells, options, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        column(tsv(*cells), "--column=v", *options.split())


@pytest.mark.parametrize("word", ["", "NA", "N/A", "n/a", "NaN", "null", "#N/A", "?", " NA "])
@pytest.mark.parametrize("cell", ["1", "$1", "1970-01-02"])
def test_the_usual_words_are_gaps(column, word, cell):
    with pytest.raises(ValueError, match="line 3, column 'v' has a gap: give --drop-missing"):
        column(tsv(cell, word), "--column=v")
    assert column(tsv(cell, word), "--column=v", "--drop-missing") == [1]


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1", "-999 "], "--missing=-999", [1]),
        (["1,000.5", "-999.00"], "--missing=-999", [1000.5]),
        (["1,5", "-99,90"], "--missing=-99,9", [1.5]),
        (["1,5", "-99,90"], "--missing=-99.9", [1.5]),
        (["1", "1.000"], "--missing=1.000 --decimal , --thousands .", [1]),
        (["5 kg", "-999"], "--missing=-999", [5]),
        (["00:00", "06:00"], "--missing=0", [0, 6]),
    ],
)
def test_a_mark_that_is_a_number_matches_by_value(column, cells, options, values):
    assert column(tsv(*cells), "--column=v", *options.split()) == values


@pytest.mark.parametrize("options", ["", "--decimal=,", "--thousands=_"])
@pytest.mark.parametrize("value", [0.00012345678901234567, 1.2e-20, 30409.182736455463])
def test_numbers_are_read_to_the_last_digit(column, options, value):
    cell = format(value, "_.45f" if "_" in options else ".45f")
    cell = cell.replace(".", ",") if "," in options else cell
    assert column(f"x\n{cell}\n", *options.split()) == [value]
