import json
from dataclasses import dataclass

import pytest

from recscope.cli import main
from tests import studies


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=lambda word: pytest.fail(f"{word} is not strict JSON"))


@pytest.fixture
def recscope(capsys, tmp_path, monkeypatch):
    """Runs the command in a folder that holds the hand-worked `study`."""
    studies.by_hand(tmp_path / "study")
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Ran(stopped.value.code, *capsys.readouterr())

    return run
