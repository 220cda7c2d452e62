"""The server as a browser meets it before any page is drawn: its links, its cookies and the origins that it takes."""

import asyncio
import re
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from dashboard import server
from dashboard.middleware import Doorman
from scripts.driver import dashboard, free_port
from tests import studies


def printed(folder, count=1):
    """The addresses that the server in this folder has printed."""
    deadline = time.monotonic() + 30
    while len(found := re.findall(r"http://\S+", (folder / "server.log").read_text())) < count:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def get(url, **headers):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc)
    connection.request("GET", f"{parts.path}?{parts.query}", headers=headers)
    answer = connection.getresponse()
    connection.close()
    return (
        answer.status,
        answer.getheader("location"),
        [line for line in answer.headers.get_all("set-cookie", []) if "recscope" in line],
    )


def test_the_printed_links_work_under_a_base_path_and_cookies_are_hidden_from_scripts(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_BASE_URL_PATH", "lab/recs")
    with dashboard(tmp_path, studies.by_hand(tmp_path / "study"), public=False) as address:
        link, key_link = printed(tmp_path, 2)
        assert re.fullmatch(rf"{address}/lab/recs/\?study=[0-9a-f]{{32}}", link)
        assert get(link) == (200, None, [])  # a link from another site brings no cookies, so the page must set none
        health = f"{address}/lab/recs/_stcore/health"
        (cookie,) = get(health)[2]
        assert "HttpOnly" in cookie and "SameSite=Strict" in cookie and "Secure" not in cookie
        sent = cookie.split(";")[0]
        assert get(health, Cookie=sent, Referer="https://recscope.example/")[2] == [f"{cookie}; Secure"]
        status, location, (library_cookie,) = get(key_link)
        assert (status, location) == (303, f"./?{urlsplit(link).query}")
        assert key_link[-32:] in library_cookie and "HttpOnly" in library_cookie
        assert get(f"{key_link[:-32]}{'0' * 32}") == (200, None, [])


def test_a_server_for_others_keeps_its_link_after_a_restart_and_another_folder_has_another(tmp_path):
    links, port = [], free_port()
    for name in ("a", "a", "b"):
        study = tmp_path / name if links[:1] and name == "a" else studies.by_hand(tmp_path / name)
        with dashboard(tmp_path, study, ["--allow-host", "recscope.example"], port, public=False):
            links += printed(tmp_path)
    assert links[0] == links[1] != links[2] and not (tmp_path / "library").exists()


def through_the_doorman(scope):
    """The scope that reaches Streamlit, if any, and the first message to the browser."""
    reached, sent = [], []

    async def streamlit(scope, *_):
        reached.append(scope)

    async def send(message):
        sent.append(message)

    asyncio.run(Doorman(streamlit)({"path": "/", "query_string": b"", "headers": [], **scope}, None, send))
    return next(iter(reached), None), next(iter(sent), None)


@pytest.mark.parametrize(
    ("origin", "taken"),
    [("https://lab.example:8443", True), ("https://elsewhere.invalid", False), ("null", False), ("http://[", False)],
)
def test_a_foreign_page_cannot_connect_and_streamlit_never_has_an_origin_to_look_up(origin, taken):
    headers = [(b"host", b"lab.example"), (b"origin", origin.encode())]
    reached, sent = through_the_doorman({"type": "websocket", "headers": headers})
    assert reached["headers"] == [(b"host", b"lab.example")] if taken else (reached, sent["code"]) == (None, 1008)


def test_a_ticket_opens_the_study_once(tmp_path, monkeypatch):
    running = server.Server([studies.by_hand(tmp_path)])
    monkeypatch.setattr(server, "_running", [running])
    request = {"type": "http", "query_string": f"key={running.ticket()}".encode()}
    assert dict(through_the_doorman(request)[1]["headers"])[b"location"] == f"./{running.query}".encode()
    assert through_the_doorman(request)[1] is None
