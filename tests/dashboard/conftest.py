import html
import math
import re

import pytest
from streamlit.testing.v1 import AppTest

from dashboard import server
from dashboard.library.disk import DiskLibrary
from dashboard.resources import PACKAGE
from metrics.kernels.memo import Memo

DEMO_READ = Memo(math.inf)  # the tests share one reading of the demo


class Visitor:
    """One session of the dashboard."""

    def __init__(self, cookies=None, **query):
        self.app = AppTest.from_file(str(PACKAGE / "app.py"), default_timeout=120)
        self.app.query_params.update(query)
        if cookies:
            self.app.session_state["cookies"] = cookies
        self.run()

    def run(self):
        self.app.run()
        assert not self.app.exception
        assert "a fault of its own" not in self.text
        return self

    def go(self, page, unfold=False):
        self.app.switch_page(f"views/{page}.py")
        self.run()
        if unfold and (
            keys := [
                block.key for block in self.app.main if (getattr(block, "key", "") or "").startswith(("open-", "file-"))
            ]
        ):
            for key in keys:
                self.app.session_state[key] = True
            self.run()
        return self

    def set(self, key, value):
        """Use the control of a choice, or else set any other widget."""
        controls = [
            one
            for one in (*self.app.sidebar, *self.app.main)
            if getattr(one, "key", None) in (f"control-{key}", f"control-page.system-{key}")
        ]
        if controls:
            controls[0].set_value(value)
        else:
            self.app.session_state[key] = value
        return self.run()

    def type(self, key, text):
        self.app.text_input(key).set_value(text)
        return self.run()

    @property
    def state(self):
        return self.app.session_state["visit"]

    def link(self):
        """What someone else sees who opens this visitor's URL."""
        return Visitor(**self.app.query_params)

    def reload(self):
        return Visitor(self.app.session_state["cookies"], **self.app.query_params)

    def press(self, label, key=""):
        next(button for button in self.app.button if button.label == label and key in (button.key or "")).click()
        return self.run()

    def upload(self, **files):
        self.go("data").app.file_uploader[0].set_value([(name, data, "text/plain") for name, data in files.items()])
        return self.run()

    @property
    def markup(self):
        return "\n".join(
            element.proto.body
            for element in self.app.get("html")
            if not element.proto.body.startswith(("<style>", "<script>"))
        )

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", re.sub("</?bdi>", "", self.markup))).split())


@pytest.fixture
def serve(monkeypatch, tmp_path_factory):
    """Starts a server, or starts it again, on this test's library."""
    monkeypatch.setattr(server, "_running", [])
    folder = tmp_path_factory.mktemp("library")

    def start(study=None, limit=2**30, more=(), public=True, **flags):
        shared = {} if study or flags else {"_demos": DEMO_READ}
        studies, library = [study, *more] if study else [], DiskLibrary(folder, limit)
        server.run_as(running := server.Server(studies, flags, library, False, public, library.key, **shared))
        return running

    return start


@pytest.fixture
def visit(serve):
    def start(study=None, **query):
        if not server._running or next(iter(server.current().studies), None) != study:
            serve(study)
        return Visitor(**query)

    return start
