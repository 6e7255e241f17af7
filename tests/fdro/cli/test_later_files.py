"""`predict` and `--test` follow what training decided, wherever the new file is in doubt."""

from pathlib import Path

import pytest


@pytest.fixture
def read_back(cli):
    """Fits y = x exactly, so that a prediction shows how its cell was read."""

    def fit(cells, values, options=""):
        rows = "".join(f"{cell};{value}\n" for cell, value in zip(cells, values, strict=True))
        command = f"fit f --loss squared_error --rho 0 --alpha 1e-12 --model-out m {options}"
        cli.text(command, f="x;y\n" + rows)

    def predict(text):
        return [
            y if y is None else round(y, 2) for y in cli.json("predict m t", t=text)["predictions"]
        ]

    predict.fit = fit
    return predict


@pytest.mark.parametrize(
    ("cells", "values", "later", "expected"),
    [
        (["1.500,5", "20.000", "7"], ["1500,5", 20000, 7], "x\n10.370\n", [10370]),
        (["1500", "20", "7"], ["1500,0", 20, 7], "x\n10.370\n", [10370]),
        (["1.500,5", "20.000", "7"], ["1500,5", 20000, 7], "x\n10.370\n2.5\n", [10.37, 2.5]),
        (["1.500,5", "20.000", "7"], ["1500,5", 20000, 7], "x,z\n10.370,0.5\n", [10.37]),
        (["1.5", "20", "7"], [1.5, 20, 7], "x;z\n10.370;1\n", [10.37]),
        (["1.5", "20", "7"], [1.5, 20, 7], "x\n1,500\n", [1500]),
        (["1.5", "20", "7"], ["1,5", 20, 7], "x;y\n10.370;2,5\n", [10.37]),
        (["$1", "$20", "$7"], [1, 20, 7], "x\n5\n", [5]),
        (["1/13/1970", "1/1/1970", "1/3/1970"], [12, 0, 2], "x\n02/01/1970\n", [31]),
        (["13/1/1970", "1/1/1970", "3/1/1970"], [12, 0, 2], "x\n02/01/1970\n", [1]),
        (["Oslo", "Bern"] * 2, [1, 2] * 2, "x\noslo\nBERN\n", [1, 2]),
        (["New York", "Route 66"] * 2, [1, 2] * 2, "x\nNew York\nRoute 66\n", [1, 2]),
        (["NA", "EU"] * 2, [1, 2] * 2, "x\nNA\n", [1]),
        (["1", "20", "7"], [1, 20, 7], "A title\nx\n5\n", [5]),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_later_file_needs_no_options(read_back, cells, values, later, expected):
    read_back.fit(cells, values)
    assert read_back(later) == expected


def test_a_code_matches_by_value_and_case_keeps_codes_apart(cli, read_back):
    read_back.fit(["1", "2", "AA", "aa"], [1, 2, 3, 4], "--categorical x")
    assert read_back("x\n1.0\n2\naa\nAA\n") == [1, 2, 4, 3]
    assert "never saw" in cli.json("predict m t", t="x\nAa\n")["warnings"][0]


@pytest.mark.parametrize(
    ("cells", "later", "message"),
    [
        (["1 kg", "2 kg"], "3 lb", "is in 'lb', where training had 'kg'"),
        (["0.1", "0.2"], "12%", "could be 12 or 0.12"),
        (["2024-01-01", "2024-01-02"], "45324", "holds numbers, where training had dates"),
        (["2024-01-01", "2024-01-02"], "01/02/2024", "--dates day-first or"),
        (["10%", "20%"], "0.12", "lacks training's '%'"),
        (["$5k", "$7k"], "6000", "lacks training's '$k'"),
        (["5000", "7000"], "6k", "has a 'k' that training lacked"),
        (["30.01.2024", "31.01.2024"], "01/02/2024", "--dates day-first or"),
        (["1", "2"], "1,500", "--decimal . or --decimal ,"),
        (["M", "F"], "m", "may be new, or training's 'M'"),
    ],
)
def test_a_doubt_that_training_does_not_settle_is_refused(cli, read_back, cells, later, message):
    read_back.fit(cells, [1, 2])
    assert message in cli.refusal("predict m t", t=f"x\n{later}\n")


@pytest.mark.parametrize(
    ("training", "later"),
    [
        ("x;z;y\n1,5;1;a\n2,5;3;b\n", "x,z\n1.234,5\n"),
        ("x,z,y\n1.5,1,a\n2.5,3,b\n", "x;z\n1,234;5\n"),
        ("x,z,y\n1.5,1,a\n2.5,3,b\n", "x;z\n1.234;5\n"),
    ],
)
def test_the_separator_of_another_locale_puts_the_decimal_mark_in_doubt(cli, training, later):
    cli.text("fit f --rho 0 --model-out m", f=training)
    assert "--decimal . or --decimal ," in cli.refusal("predict m t", t=later)


def test_dates_that_contradict_training_put_the_other_dates_in_doubt(cli):
    training = "a,b,y\n30/01/2024,31/01/2024,n\n01/03/2024,14/03/2024,y\n"
    cli.text("fit f --rho 0 --model-out m", f=training)
    cli.text("predict m t", t="a,b\n01/02/2024,31/03/2024\n")
    assert "--dates day-first or" in cli.refusal("predict m t", t="a,b\n01/02/2024,03/31/2024\n")


def test_a_known_category_is_no_total_and_a_total_keeps_its_place(cli):
    rows = ["Total,5,a", "Eni,1,b", "Average,2,c"] * 2
    cli.text("fit f --rho 0 --model-out m", f="\n".join(["c,x,y", *rows]))
    for later, expected in [
        ("Eni,5\nTotal,5\n", 2 * [True]),
        ("Eni,1\nAverage,2\n", 2 * [True]),
        ("Sum,3\nEni,1\nEni,2\n", [False, True, True]),
    ]:
        predictions = cli.json("predict m t", t="c,x\n" + later)["predictions"]
        assert [label is not None for label in predictions] == expected


def test_an_ignored_column_does_not_change_a_decimal_mark_that_training_knew(cli):
    text = "tags;x;y\n1,2;0.5;0.5\n2,3;1.25;1.25\n1,2;4;4\n"
    cli.text("fit f --ignore tags --rho 0 --alpha 1e-12 --model-out m", f=text)
    assert cli.json("predict m t", t="tags;x\n1,2;2.125\n")["predictions"] == pytest.approx([2.125])


def test_each_row_gets_a_row(cli):
    cli.text("fit f --rho 0 --model-out m", f="a,b,y\n1,0,n\n2,0,y\n3,1,y\n0,1,n\n")
    lines = cli.text("predict m t", t="a,b\n1,0\n,\n2,0\n,\n").splitlines()[1:]
    assert [line[:4] for line in lines] == ["1,n,", "2,,,", "3,y,"]


def test_the_training_file_is_predicted_with_no_options(cli):
    rows = [f"r{j}:{j},{j % 3}00:{'-9' if j == 2 else j % 2}:s\xed{j % 2}" for j in range(6)]
    text = "\n".join(["1:2:3:4", *rows, "r:1,000::s\xed0", "5:5:5:5\n"]).encode("cp1252")
    options = "--sep : --no-header --skip-rows 1 --skip-footer 1 --decimal , --encoding cp1252"
    fit = cli.json(f"fit f {options} --missing=-9 --rho 0 --model-out m --test f", f=text)
    assert (fit["n"], fit["test"]["accuracy"]) == (5, 1)
    expected = ["s\xed0", "s\xed1", None, "s\xed1", "s\xed0", "s\xed1", None]
    assert cli.json("predict m f")["predictions"] == expected
    # Another file loses no row to the lines that were skipped in that one.
    assert cli.json("predict m t", t="1,000:0\n2,000:1\n")["predictions"] == expected[:2]


def test_the_options_of_a_fit_apply_to_its_test_file_too(cli):
    files = {"f": "x,y\n1,a\n2,b\n4,a\n", "t": "x,y\n1,a\n2,b\n5,a\n9,b\n"}
    assert cli.json("fit f --test t --skip-footer 1 --rho 0", **files)["test"]["n"] == 3


def test_a_file_in_another_encoding_is_not_read_as_new_categories(cli):
    text = "c,y\n" + "B\xe9rn,a\nOslo,b\n" * 2
    cli.text("fit f --rho 0 --encoding cp1252 --model-out m", f=text.encode("cp1252"))
    assert cli.json("predict m t", t="c\nB\xe9rn\n".encode("cp1252"))["predictions"] == ["a"]
    assert "--encoding cp1252 or --encoding utf-8" in cli.refusal("predict m t", t="c\nB\xe9rn\n")
    assert cli.json("predict m t --encoding utf-8")["predictions"] == ["a"]


def test_a_test_file_follows_training_in_its_target_too(cli):
    training = "x;y\n1000;1.000,0\n2000;2.000\n4000;4.000\n"
    command = "fit f --test t --loss squared_error --rho 0"
    assert cli.json(command, f=training, t="x;y\n3.000;3.000\n")["test"]["mean_loss"] < 1e-6
    files = {"f": "x,y\n1,<=50K\n2,>50K\n", "t": "x,y\n1,<=50k.\n2,>50K.\n"}
    assert cli.json("fit f --test t --rho 0", **files)["test"]["accuracy"] == 1


def test_addresses_stay_out_of_the_model_file(cli):
    rows = "".join(f"{j // 2} High Street,{j % 7},{j % 2}\n" for j in range(40))
    cli.text("fit f --rho 0 --model-out m", f="address,x,y\n" + rows)
    assert "High" not in Path("m").read_text()
