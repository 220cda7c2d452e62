import inspect

import pytest

import recscope
from dashboard.cures import lack_text
from metrics.inputs import Entry, Upload, guess_kind, open_folder, read
from metrics.inputs.columns.roles import missing_roles
from metrics.kinds import KINDS, REQUIRED, TABLES
from metrics.lacks import lack_of
from recscope.cli.inputs import SHARED


@pytest.mark.parametrize("name", KINDS)
def test_every_door_knows_every_kind_of_table(name, tmp_path):
    kind = TABLES[name]
    assert (name in SHARED) == (name in inspect.signature(recscope.evaluate).parameters) == kind.scored
    assert "On the Data page, add" in lack_text(lack_of(name))

    roles = [*REQUIRED[name], *missing_roles(name, REQUIRED[name])[:1]]  # events need one of several
    text = f"{','.join(roles)}\n{','.join('1' * len(roles))}\n"
    upload = Upload(f"{name}.csv", text.encode())
    assert read(Entry(name, upload))[0].data.num_rows == 1
    assert guess_kind(upload) == name
    (tmp_path / kind.folder).mkdir(exist_ok=True)
    (tmp_path / kind.folder / upload.name).write_text(text)
    assert [entry.kind for entry in open_folder(tmp_path).entries] == [name]
