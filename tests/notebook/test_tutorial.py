"""The tutorial runs in a real kernel, outside the checkout. `.ci/run` gives it the Python of an installed wheel."""

import json
import os
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import pytest
from nbclient import NotebookClient

TUTORIAL = Path(__file__).parents[2] / "examples" / "tutorial.ipynb"
PROBE = """
import importlib.resources, json, urllib.request
recscope.progress.QUIET_SECONDS = 0
recscope.from_factors(als.user_factors, als.item_factors)
typed = importlib.resources.files("recscope").joinpath("py.typed").is_file()
print(json.dumps([dashboard.url, urllib.request.urlopen(dashboard.url).status, typed, recscope.__file__]))
"""


def test_the_tutorial_runs(tmp_path, monkeypatch):
    python = os.environ.get("RECSCOPE_PYTHON", sys.executable)
    (kernel := tmp_path / "kernels" / "tutorial").mkdir(parents=True)
    command = [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (kernel / "kernel.json").write_text(json.dumps({"argv": command, "display_name": "Tutorial", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    notebook = nbformat.read(TUTORIAL, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(PROBE))
    drawn = []
    client = NotebookClient(notebook, kernel_name="tutorial", timeout=300, resources={"metadata": {"path": tmp_path}})
    process = client.process_message
    client.process_message = lambda message, *more: drawn.append(str(message["content"])) or process(message, *more)
    client.execute()

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [output["data"] for output in outputs if "data" in output]
    assert [output["text"] for output in outputs if output.get("name") == "stderr"] == []
    assert any(
        "als leads on nDCG@10" in data.get("text/plain", "") and "rs-verdict" in data["text/html"] for data in shown
    )
    assert sum("application/vnd.plotly.v1+json" in data for data in shown) == 3
    assert any("<iframe" in data.get("text/html", "") for data in shown)
    assert any("<progress" in message for message in drawn) and "<progress" not in str(shown)

    url, status, typed, location = json.loads(outputs[-1]["text"])
    assert status == 200 and typed
    assert python == sys.executable or TUTORIAL.parents[1] not in Path(location).parents
    with pytest.raises(ConnectionRefusedError):  # the server went with the kernel
        socket.create_connection(("127.0.0.1", urlsplit(url).port))
