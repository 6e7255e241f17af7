"""Finding the table in a file. Where a message gives advice, the test follows it."""

import re
import shlex

import pytest

CLEAN = "name,v\na,1.5\nb,2\nc,3\nd,1004.25\n"
ALONE = "v\n1.5\n2\n3\n1004.25\n"
WIDE = "name,note,size,v\na,x,1,1.5\nb,y,2,2\nc,x,1,3\nd,y,2,1004.25\n"
VALUES = [1.5, 2, 3, 1004.25]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        *(CLEAN.replace(",", sep) for sep in (";", "\t", "|", " ", "   ", " , ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",\n", "\n\n", "\n \n", "\n,\n")),
        CLEAN.replace(",", " ").replace("\n", " \n "),
        CLEAN.rstrip(),
        CLEAN.replace(",", ";").replace(".", ","),
        "x v\n1,5 1,5\n2,5 2\n3,5 3\n4,5 1004,25\n",
        CLEAN.replace("name", "name;alias"),
        CLEAN.replace(",", ";").replace("name", "name, first"),
        CLEAN.replace("name", '"first\nname"'),
        CLEAN.replace("a,", '"a\n;""b""",'),
        CLEAN.replace("a,", '5" disk,'),
        CLEAN.replace("a,", f"{'x' * 200_000},"),
        CLEAN.replace("a,", ","),
        CLEAN.replace("name", ""),
        "# " + CLEAN,
        "# " + CLEAN.replace(",", " "),
        *(
            title + CLEAN
            for title in ("Survey\n", "Survey,\nof 2020,\n", ",\n", "Survey, 2020\n\n")
        ),
        *(title + CLEAN for title in ("# 2020\n# Survey, first\n", '# a "b\n' * 300, "v,\n")),
        "Survey, 2020\n" + CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "sep=:\n" + CLEAN.replace(",", ":"),
        "sep=,,\nSurvey,\n,\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        CLEAN + "\nSource: a survey\n",
        CLEAN + ",\nSource: a survey,\n,\n",
        CLEAN + "# the end\n",
    ],
    ids=lambda text: repr(text[:25]),
)
@pytest.mark.parametrize("name", ["v", "2"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(column, text, name):
    assert column(text, "--column", name) == VALUES


@pytest.mark.parametrize(
    "text",
    [
        *(title + ALONE for title in ("", "\ufeff", "\n", "Survey\n\n", "# Survey\n")),
        ALONE.replace("\n", "\n \n\n"),
        ALONE.replace(".", ","),
        ALONE.replace("1004", "1,004"),
        ALONE.replace("1004", "1 004"),
        "v\n1.5 kg\n2 kg\n3 kg\n1004.25 kg\n",
        ALONE.replace("v", "net weight"),
    ],
)
def test_one_column_needs_no_name(column, text):
    assert column(text) == VALUES


@pytest.mark.parametrize(
    "above",
    ["Report,,,\n,,,\n", "Details,,Values,\n", '"Source","Bank",\n\n"Date","2018-02-16",\n\n'],
)
def test_a_title_may_be_padded(training, above):
    data = training(above + WIDE)
    assert (data.y.tolist(), data.schema.feature_names) == (VALUES, ["note=x", "note=y", "size"])
    assert data.notes[0] == f"skipped {above.count(chr(10))} line(s) above the table"


def test_rising_years_are_names(training):
    text = "land,1960,1961,1962\na,1,2,3.5\nb,2,3,4.5\na,5,1,1.5\nb,1,1,7.5\n"
    assert training(text).schema.target == "1962"


@pytest.mark.parametrize(
    ("text", "given", "advice"),
    [
        ("Survey\n" + ALONE, "", "--skip-rows 1"),
        ("Survey,today\n" + CLEAN, "--column 2", "--skip-rows 1"),
        (ALONE.removeprefix("v\n"), "", "--no-header"),
        (ALONE.replace("v", "2020"), "", "--header"),
        (ALONE.replace("v", "NA"), "--drop-missing", "--no-header"),
        (CLEAN.replace("name,v", "People"), "--column 2", "--no-header"),
        (CLEAN + "Compiled by us\n", "--column v", "--skip-footer 1"),
        (CLEAN.replace("\n", "\nrow,", 4), "--column v", "--row-names"),
        (CLEAN.replace("b,", '"b,').replace("d,", '"d,'), "--column v", "--no-quotes"),
        (CLEAN.replace("b,", '"b,').replace("d,", 'd",'), "--column v", "--no-quotes"),
        (CLEAN.replace("b,", '"b,'), "--column v", "--no-quotes"),
        (CLEAN.replace("a,", '"a,\nz",'), "--column v", "--quotes"),
        (CLEAN + "e,-\n", "--column v", "--missing='-'"),
        (CLEAN + "e,--\n", "--column v", "--missing='--'"),
        (CLEAN + "e,1e999\n", "--column v", "--missing '1e999'"),
        (CLEAN + "e,\n", "--column v", "--drop-missing"),
        (ALONE + '""\n', "", "--drop-missing"),
        (CLEAN + "e,1010.75\n", "--column v --skip-footer 0 --missing 1010.75", None),
        (ALONE + "1010.75\n", "", "--skip-footer 1"),
        (CLEAN + ",1010.75\nchecked,\n", "--column v --drop-missing", "--skip-footer 2"),
        (CLEAN + "Total,7\nMean,7\n", "--column v", "--skip-footer 2"),
        (CLEAN + "Total,7\n\n\nSource: a survey\n", "--column v", "--skip-footer 4"),
        (CLEAN + "Compiled by us\n# the end\n", "--column v", "--skip-footer 2"),
        (CLEAN + "Total,7\n", "--column v", "--skip-footer 1"),
    ],
    ids=lambda value: repr(value)[:25],
)
@pytest.mark.filterwarnings("ignore:f. dropped")
def test_the_advice_works(column, text, given, advice):
    if advice:
        with pytest.raises(ValueError, match=re.escape(advice)):
            column(text, *given.split())
    assert column(text, *shlex.split(f"{given} {advice or ''}")) == VALUES


def test_two_stray_quotes_in_a_tsv_lose_no_row(column):
    rows = [f"{'a' if j not in (30, 170) else chr(34) + 'a'}\t{j}\n" for j in range(200)]
    with pytest.raises(ValueError, match="quotes join lines 32 to 172"):
        column("".join(["note\tv\n", *rows]), "--column=v")
    assert column("".join(["note\tv\n", *rows]), "--column=v", "--no-quotes") == [*range(200)]


@pytest.mark.parametrize("text", ['"x" "v"\n"1" 5 10\n"2" 6 20\n', '"x","v"\n"1",5,10\n"2",6,20\n'])
def test_rows_that_r_has_numbered_need_no_option(column, text):
    assert (column(text, "--column=v"), column(text, "--column=1")) == ([10, 20], [5, 6])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "e,5,6\n", "line 6, 'e,5,6', has 3 cell(s) where line 1 has 2"),
        (CLEAN.replace("a,1.5", "a,1,5"), "line 2, 'a,1,5', has 3"),
        ("id,v\n1,5,0\n2,6,1\n", "or add the name of the last column"),
        ('"id","v"\n"1","5","0"\n"2","6","1"\n', "or add the name of the last column"),
        ("id,v\n1,5,\n2,6,1\n" + "3,4,\n" * 3, "column 3, which has no name"),
        ("id,v\n" + "3,4,\n" * 200 + "2,6,1\n", "line 202, '2,6,1', has a cell in column 3"),
        ("v,name\n1,a\n2\n", "line 3, '2', has 1"),
        ("a v c\n" + "1 2 3\n" * 40 + "1  3\n", "line 42"),
        ('name,v\n"a\nb",1\nc,2\nd,x\n', "line 5, column 'v' holds 'x'"),
        ("x v\n1 2\n \n3 ?\n", "line 4, column 'v' has a gap"),
        ("x,w,v\n,m,kg\n1,2,3\n4,5,6\n", "if units, remove it"),
        ("V,V\n1,2\n", "names 2 columns"),
        ("wage,age\n1,2\n", "'v' is not among the columns, 'wage', 'age'"),
        ("name,v\n", "no rows follow line 1"),
        ("name,v\n,\n", "it has no rows"),
        (",,\n,,\n", "nothing but separators"),
        ("name,v\na,\nb,\n", "column 'v' is empty"),
        ("1 1:2 3:4\n-1 2:1\n", "LIBSVM"),
        (" \n", "f is empty"),
    ],
    ids=lambda value: repr(value)[:25],
)
def test_a_broken_file_is_refused(column, text, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        column(text, "--column=v")


def test_quoted_words_between_spaces_are_cells(training):
    text = '"city" "sold"\n' + '"New York" "no"\n"Oslo" "yes"\n' * 2
    assert training(text).schema.feature_names == ["city=New York", "city=Oslo"]


def test_an_exact_name_beats_one_in_another_case(column):
    assert column("AGE,V\n1,10\n", "--column=v") == column("V,v\n1,10\n", "--column=v") == [10]


def test_text_alone_shows_a_missing_header_by_its_repeats(training):
    text = "a,c,n\nb,c,y\na,d,y\nb,d,n\n"
    with pytest.raises(ValueError, match="--no-header"):
        training(text)
    assert training("People\n" + text, "--no-header").y.tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(
    "text",
    [
        "city,v\na,10\nb,20\nc,30\nTotal,60\n",
        "city,v\na,10\nb,20\nc,30\n,\nGRAND TOTAL:,60\n,\n",
        "city,v\nTotal,60\na,10\nb,20\nc,30\n",
        "id,v\n1,10\n2,20\n3,30\nAverage,20\n",
        "city;v\na;10,0\nb;20,0\nc;30,0\nSumme;60,1\n",
    ],
)
def test_a_labelled_row_of_totals_is_left_out(column, text):
    assert column(text, "--column=v") == [10, 20, 30]
    assert len(column(text, "--column=v", "--skip-footer=0")) == 4


@pytest.mark.parametrize(
    "text", ["c,v\na,1\nb,2\nc,3\nd,6\n", "c,v\nBP,1\nTotal,2\nEni,3\nShell,6\n", "v\n1\n2\n3\n"]
)
def test_chance_and_a_company_make_no_totals(column, text):
    assert column(text, "--column=v")[:3] == [1, 2, 3]
    assert len(column("v\n" + "1\n-1\n" * 9 + "1\n1\n")) == 20
    assert column("c,v\npoor,1\naverage,2\ngood,3\n", "--column=v") == [1, 2, 3]


@pytest.mark.parametrize("rows", ["Total,60\nAverage,20\n", "Mittelwert,20\n,\nSumme,60\n"])
def test_a_total_and_a_mean_are_both_left_out(column, rows):
    assert column("city,v\na,10\nb,20\nc,30\n" + rows, "--column=v") == [10, 20, 30]


@pytest.mark.parametrize("rows", ["Total,30\nc,1\nd,2\nTotal,3\n", "Total,30\nCount,2\n"])
def test_a_total_with_more_rows_below_it_is_refused(column, rows):
    text = "city,v\na,10\nb,20\n" + rows
    with pytest.raises(ValueError, match=r"line 4 is a total .* --skip-footer 0"):
        column(text, "--column=v")
    assert column(text, "--column=v", "--skip-footer=0")[:3] == [10, 20, 30]


def test_a_stray_word_below_a_blank_line_is_no_header(column):
    with pytest.raises(ValueError, match="holds 'unknown'"):
        column("name,v\n\na,unknown\nb,1\nc,2\n", "--column=2")


@pytest.mark.filterwarnings("ignore:f. dropped")
def test_a_blank_line_after_every_row_sets_no_title_apart(column):
    """Python's csv module ends its lines so on Windows, unless it is told not to."""
    text = "c,x,v\na,-,-\nb,1,4\nc,2,3\nd,5,9\n".replace("\n", "\r\r\n")
    assert column(text, "--column=3", "--missing=-") == [4, 3, 9]
    with pytest.raises(ValueError, match="holds '<2'"):
        column(text.replace("-,-", "<1,<2"), "--column=3")


def test_a_title_with_a_colon_is_not_libsvm_and_nor_are_times(training):
    assert training("Table 1: sales\n" + WIDE).y.tolist() == VALUES
    text = "".join(f"{row}\t08:3{row}\t{row % 2}\n" for row in range(4))
    assert training(text, "--no-header").X[:, 1] == pytest.approx([8.5 + j / 60 for j in range(4)])


def test_libsvm_with_several_labels_is_refused(training):
    with pytest.raises(ValueError, match="with one label"):
        training("1,2 1:1 2:2\n2,3 1:1 2:2\n1,2 1:1 2:2\n", "--no-header")
