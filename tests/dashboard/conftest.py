import html
import re

import pytest
from streamlit.testing.v1 import AppTest

from dashboard.resources import PACKAGE
from dashboard.state.opening import STUDY_VARIABLE


class Visitor:
    """One session of the dashboard."""

    def __init__(self, **query):
        self.app = AppTest.from_file(str(PACKAGE / "app.py"), default_timeout=120)
        self.app.query_params.update(query)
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
        self.app.session_state[key] = value
        return self.run()

    def press(self, label):
        next(button for button in self.app.button if button.label == label).click()
        return self.run()

    def upload(self, **files):
        self.go("data").app.file_uploader[0].set_value([(name, data, "text/plain") for name, data in files.items()])
        return self.run()

    @property
    def markup(self):
        return "\n".join(element.proto.body for element in self.app.get("html") if "<style>" not in element.proto.body)

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", re.sub("</?bdi>", "", self.markup))).split())


@pytest.fixture
def visit(monkeypatch):
    def start(study=None, **query):
        monkeypatch.setenv(STUDY_VARIABLE, str(study or ""))
        return Visitor(**query)

    return start
