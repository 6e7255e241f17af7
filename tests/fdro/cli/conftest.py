import json
import shlex
from pathlib import Path

import pytest

from fdro._cli import main


class CommandLine:
    """Runs `fdro` in this process, in an empty folder. Keyword arguments are files to write."""

    def __init__(self, capsys):
        self.capsys = capsys

    def run(self, command, **files):
        for name, content in files.items():
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        status = main(shlex.split(command) if isinstance(command, str) else command)
        return status, *self.capsys.readouterr()

    def text(self, command, **files):
        status, out, err = self.run(command, **files)
        assert status == 0, err
        return out

    def json(self, command, **files):
        return json.loads(self.text(f"{command} --json", **files))

    def refusal(self, command, **files):
        status, out, err = self.run(command, **files)
        assert (status, out) == (2, "")
        (line,) = (line for line in err.splitlines() if not line.startswith("fdro: compiling"))
        return line


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return CommandLine(capsys)
