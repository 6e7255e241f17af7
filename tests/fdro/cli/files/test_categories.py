"""Categories, ids, and what the target calls for."""

import re
from itertools import cycle, islice

import pytest
from scipy import sparse


def table(cells, name="c", rows=24, labels="ny"):
    pairs = islice(zip(cycle(cells), cycle(labels)), rows)
    return f"{name}\tx\ty\n" + "".join(f"{c}\t{j % 5}\t{y}\n" for j, (c, y) in enumerate(pairs))


def categories(data):
    return data.schema.features[0].categories


@pytest.mark.parametrize(
    "texts",
    [
        ["11th", "1st", "2nd"],
        ["4th", "5th"],
        ["<=50K", ">50K"],
        ["A11", "A12"],
        ["market 1", "market 2"],
        ["10-14", "40-49", "5-9"],
        ["0", "1", "2-5", "6+"],
        ["$0-$99", "$100 to $199"],
        ["2010-11", "2011-12", "2012-13"],
        ["DE", "FR", "NA"],
        ["April", "May"],
        ["true", "unsure"],
    ],
    ids=str,
)
def test_these_are_categories(training, texts):
    assert categories(training(table(texts))) == texts


@pytest.mark.parametrize(
    "texts",
    [
        ["5 kg", "3 lb"],
        ["Jan-21", "Feb-21"],
        ["3 May", "4 May"],
        ["1", "2", "many"],
        ["<0.01", "0.5", "0.7"],
    ],
)
def test_quantities_that_do_not_read_are_categories_only_when_asked(training, texts):
    with pytest.raises(ValueError, match=r"column 'c' holds .*--categorical c"):
        training(table(texts))
    assert categories(training(table(texts), categorical=("c",))) == sorted(texts)


@pytest.mark.parametrize("other", ["oslo", "OSLO", "Oslo.", "\uff2fslo", "'Oslo'"])
def test_spellings_are_one_category_in_a_feature_a_label_and_a_group(training, other):
    cells = [other, "Bern", "Oslo", "Oslo"]
    assert categories(training(table(cells))) == ["Bern", "Oslo"]
    data = training(table(cells), target="c")
    assert (data.schema.classes, data.y[:4].tolist()) == (["Bern", "Oslo"], [1, 0, 1, 1])
    assert training(table(cells), group=("c",)).group_names == ("Bern", "Oslo")


def test_spellings_and_bands_do_not_make_a_small_file_look_like_names(training):
    assert categories(training(table(["Oslo", "oslo", "OSLO", "Bern"], rows=4))) == ["Bern", "Oslo"]
    assert len(categories(training(table(["10-19", "20-29", "30-39"], rows=3)))) == 3


def test_short_words_and_accents_are_merged_too(training):
    assert categories(training(table(["Yes", "yes", "No", "NO", "No", "Yes"]))) == ["No", "Yes"]
    assert categories(training(table(["B\xe9rn", "Be\u0301rn", "Oslo"]))) == ["B\xe9rn", "Oslo"]


@pytest.mark.parametrize("target", ["c", "y"])
@pytest.mark.parametrize("codes", [["AA", "Aa", "aa"], ["AAA", "Aaa", "B"], ["F", "M", "m"]])
def test_short_codes_in_two_cases_are_ambiguous(training, codes, target):
    with pytest.raises(ValueError, match=r"may be one category or .*--categorical c"):
        training(table(codes), target=target)
    data = training(table(codes), target=target, categorical=("c",))
    assert (categories(data) if target == "y" else data.schema.classes) == codes


@pytest.mark.filterwarnings("ignore:f. (filled|dropped)")
def test_a_word_for_a_gap_is_no_category_and_no_class_unless_asked(training):
    assert categories(training(table(["F", "M", "NA"]), impute=True)) == ["", "F", "M"]
    assert categories(training(table(["F", "M", "NA"]), categorical=("c",))) == ["F", "M", "NA"]
    codes = training(table(["1", "2", "NA"]), "--drop-missing", categorical=("c",))
    assert categories(codes) == ["1", "2"]
    text = table("ab", labels=["NO", "OK", "NA"])
    with pytest.raises(ValueError, match="line 4, column 'y' has a gap"):
        training(text, impute=True)
    assert training(text, "--drop-missing").schema.classes == ["NO", "OK"]
    assert training(text, categorical=("y",)).schema.classes == ["NA", "NO", "OK"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *(
            (name, range(100, 172, 3))
            for name in ("PassengerId", "Unnamed: 0", "", "user_id", "ID")
        ),
        ("id", [*range(22), 21, ""]),
        ("PASSENGERID", range(1, 25)),
        ("address", [f"{j // 2} High Street" for j in range(24)]),
        ("order id", [f"2024/{j}/7" for j in range(24)]),
    ],
    ids=lambda value: str(value)[:12],
)
def test_ids_are_left_out(training, name, cells):
    data = training(table(cells, name))
    assert data.schema.feature_names == ["x"]
    assert data.notes[-1] == f"left out as ids: {name or 'column 1'!r}"


@pytest.mark.parametrize(
    ("name", "cells"), [("paid", range(100, 172, 3)), ("year", range(24)), ("store_id", [1, 2])]
)
def test_other_whole_numbers_stay(training, name, cells):
    assert training(table(cells, name)).schema.feature_names == [name, "x"]


@pytest.mark.parametrize(
    "form", ["{}. Mai 2024", "Friday, May {}, 2024", "{} days 01:30:00", "{},50 kr.", "19{:02}Q1"]
)
def test_quantities_that_do_not_read_are_not_left_out_as_ids(training, form):
    with pytest.raises(ValueError, match=r"column 'c' holds .*--ignore c"):
        training(table(map(form.format, range(1, 25))))


def test_an_id_can_be_kept_and_is_never_the_target_by_default(training):
    assert training(table(range(24), "id"), keep=("id",)).schema.feature_names == ["id", "x"]
    with pytest.raises(ValueError, match="holds ids: give --target"):
        training("x,id\n5,1\n5,2\n7,3\n")
    with pytest.raises(ValueError, match="looks like names"):
        training(table("ab", labels=[f"Ann{j}" for j in range(24)]))


def test_an_empty_feature_is_left_out(training):
    assert training(table([""])).notes[-1] == "left out as empty: 'c'"


def test_many_categories_stay_sparse(training):
    X = training(table([f"c{j}" for j in range(1000)], rows=4000), ignore=("x",)).X
    assert (sparse.issparse(X), X.shape, X.nnz) == (True, (4000, 1000), 4000)


@pytest.mark.parametrize(
    ("labels", "rows", "classes"),
    [
        (range(20), 20, [*range(20)]),
        ([0.5, 1.5, 2.5], 24, [0.5, 1.5, 2.5]),
        (["+1", "1.0", "-1"], 24, [-1, 1]),
        (["0,5", "1,5"], 24, [0.5, 1.5]),
        ([2**53, 2**53 + 1], 24, [2**53, 2**53 + 1]),
        (["TRUE", "false", "true"], 24, ["False", "True"]),
        (["1 star", "2 stars"], 24, ["1 star", "2 stars"]),
        ([0.5, 1.5, 2.5], 3, None),
        ([j / 4 for j in range(21)], 99, None),
        (range(1000, 1030), 30, None),
    ],
    ids=lambda value: str(value)[:16],
)
def test_the_target_says_whether_it_holds_classes(training, labels, rows, classes):
    assert training(table("ab", rows=rows, labels=labels)).schema.classes == classes


def test_many_counts_that_repeat_ask_for_the_loss(training):
    text = table("ab", rows=6000, labels=range(2000))
    with pytest.raises(ValueError, match=r"2,000 different .* squared_error .* log_loss"):
        training(text)
    assert training(text, classify=False).y.tolist() == [*range(2000)] * 3


@pytest.mark.parametrize("labels", [["1.1", "1.10", "2"], ["01", "1", "2"], ["0", "1", "unsure"]])
def test_doubtful_labels_are_classes_only_when_asked(training, labels):
    with pytest.raises(ValueError, match="--categorical y"):
        training(table("ab", labels=labels))
    assert training(table("ab", labels=labels), categorical=("y",)).schema.classes == labels


def test_all_the_unusable_columns_are_reported_at_once(cli):
    rows = (f"{j or '*'},{j} {'kg' if j else 'g'}1,{j or ''},{j},{j % 2}\n" for j in range(12))
    line = cli.refusal(
        "fit f", f="a,b,c,x,y\n" + "".join(rows).replace("g1", "g").replace("0 g", "5 g")
    )
    assert re.findall(r"column '(\w)'", line) == list("abc")
    advice = ["--missing '*'", "--ignore b", "--impute"]
    assert all(part in line for part in advice)
    assert cli.json(" ".join(["fit f", *advice]))["features"] == ["a", "c", "x"]
