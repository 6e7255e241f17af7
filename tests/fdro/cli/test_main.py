"""What every command shares: exit statuses, output files, memory and notices."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import fdro
from fdro._cli import fit, output
from fdro._core import memory

DATA = "x,y\n1,0\n2,0\n3,1\n2.5,0\n4,1\n5,1\n1.5,1\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "required: command"),
        ("fit", "FILE --dataset is required"),
        ("fit f --dataset iris", "not allowed with"),
        ("fit f --rho 1 --radius 1", "not allowed with"),
        ("fit f --rho -1", "rho must be at least 0"),
        ("fit f --share 0.5 --radius 1", "not allowed with"),
        ("fit f --share 2", "share must lie in"),
        ("fit absent --temperature 0", "temperature must be above 0"),
        ("fit f --loss l2", "must be one of log_loss, hinge"),
        ("fit f --epochs 0.5", "only with --solver bandit"),
        ("fit f --k 11", "k must lie in"),
        ("fit f --alpha nan", "alpha must be finite"),
        ("fit f --epochs 0", "--epochs/--max-iter: must be above 0"),
        ("fit --dataset iris --solver bandit", "Only binary"),
        ("fit absent", "cannot read absent: No such file"),
        ("fit .", "cannot read ."),
        ("interval f --level 95", "such as 0.95"),
        ("interval f --encoding hex", "unknown encoding"),
        ("interval f --sep ab", "one ASCII character"),
        ("interval f --thousands . --decimal .", "--thousands must differ"),
        ("interval f --skip-rows 99", "no rows are left by --skip-rows"),
        ("verify --n 1", "must be at least 2"),
        ("verify --k 2 nan", "k must be finite"),
    ],
)
def test_bad_arguments_get_one_line(cli, command, message):
    assert message in cli.refusal(command, f=DATA)


@pytest.mark.parametrize("command", ["fit", "predict", "interval", "verify"])
def test_help(cli, capsys, command):
    with pytest.raises(SystemExit, match="0"):
        cli.run(f"{command} --help")
    assert f"usage: fdro {command}" in capsys.readouterr().out


def test_warnings_do_not_join_the_line_of_a_refusal(cli):
    assert "cannot read" in cli.refusal("fit f --drop-missing --test absent", f=DATA + ",1\n")


@pytest.mark.parametrize(
    ("path", "message"),
    [("f", "an input"), ("link", "an input"), (".", "a folder"), ("no/w", "No such file")],
)
def test_an_output_path_is_refused_before_the_fit(cli, monkeypatch, path, message):
    monkeypatch.delattr(fit, "fitted")
    Path("link").symlink_to("t")
    assert message in cli.refusal(f"fit f --test t --weights-out {path}", f=DATA, t=DATA)
    assert Path("f").read_text() == Path("t").read_text() == DATA


def test_an_interrupt_leaves_the_old_output_whole(cli, monkeypatch):
    def interrupt(path, *_):
        path.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setattr(fit, "write_weights", interrupt)
    status, out, err = cli.run("fit f --weights-out w", f=DATA, w="old")
    assert (status, out, err.splitlines()[-1]) == (130, "", "fdro: interrupted")
    assert (Path("w").read_text(), sorted(os.listdir())) == ("old", ["f", "w"])


def test_an_output_keeps_its_link_and_its_permissions(cli):
    Path("w").touch(mode=0o600)
    Path("link").symlink_to("w")
    cli.text("fit f --weights-out link", f=DATA)
    assert Path("link").is_symlink()
    assert (Path("w").stat().st_mode & 0o777, Path("w").read_text().count("\n")) == (0o600, 8)


def test_the_file_behind_standard_output_is_not_replaced(cli, monkeypatch):
    monkeypatch.setattr(os, "fstat", lambda _: os.stat("log"))
    assert "standard output" in cli.refusal("fit f --weights-out log", f=DATA, log="kept")


def test_an_output_may_be_a_pipe(cli):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        cli.text("fit f --weights-out pipe", f=DATA)
        assert pipe.read().startswith("row,weight\n1,0.")


def test_work_too_large_for_memory_is_refused_with_the_limit(cli, monkeypatch):
    monkeypatch.setattr(memory, "CONTAINER_LIMITS", ["absent", "limit"])
    line = cli.refusal("fit f", f="1 1:1\n-1 2000000000:1\n", limit=f"{2**30}\n")
    assert "2,000,000,000 features" in line
    assert "the limit here is 1.0 GiB" in line
    assert "lower --n" in cli.refusal("verify --n 1000000")
    Path("f.gz").write_bytes(gzip.compress(b"x\n" + b"1\n" * 10_000))
    assert "reading f.gz needs" in cli.refusal("interval f.gz", limit="10000")


def test_compiling_is_announced_once(capsys):
    with output.compilation_notice():
        assert [numba.njit(lambda: 1)() for _ in range(2)] == [1, 1]
    assert capsys.readouterr().err.count("compiling") == (0 if numba.config.DISABLE_JIT else 1)


def test_a_closed_pipe_ends_the_process_quietly(tmp_path):
    (tmp_path / "f").write_text(DATA)
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        process = subprocess.run(
            [sys.executable, "-m", "fdro", "interval", tmp_path / "f", "--column", "x"],
            cwd=Path(fdro.__file__).parents[1],
            stdout=pipe,
            stderr=subprocess.PIPE,
        )
    assert process.returncode == 141
    assert [line for line in process.stderr.splitlines() if b"compiling" not in line] == []


def test_a_closed_standard_output_gets_one_line(cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)  # as Python leaves it after >&-
        assert "standard output is closed" in cli.refusal("fit f --model-out m", f=DATA)
    assert not Path("m").exists()


def test_warnings_do_not_reach_the_result_when_standard_error_is_closed(cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", None)
        assert cli.json("interval f --no-calibrate", f="x\n3\n3\n")["warnings"]
