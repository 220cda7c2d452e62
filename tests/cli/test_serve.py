"""The server's options."""

import socket

from streamlit import net_util
from streamlit.web.server.server_util import is_url_from_allowed_origins

from recscope.cli.serve import stop_address_lookups


def test_a_foreign_origin_is_refused_without_a_call_to_any_other_machine(monkeypatch):
    opened = []

    def refuse(*arguments, **_):
        opened.append(arguments)
        raise OSError

    for name in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, name, getattr(net_util, name))  # restored after the test
    monkeypatch.setattr(socket, "socket", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    stop_address_lookups()
    assert not is_url_from_allowed_origins("http://elsewhere.invalid") and not opened
