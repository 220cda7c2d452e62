"""What the server does before Streamlit sees a request: it sets the owner's cookies, and refuses foreign pages."""

from __future__ import annotations

import re
import secrets
from collections.abc import Mapping
from urllib.parse import urlencode, urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from dashboard import server
from dashboard.library.base import owner_of

COOKIE = "recscope_owner"
COOKIE_SECONDS = 400 * 86_400  # the most that browsers allow; each visit renews it
# The page asks for this before it connects. The request for the page itself would not do: it has no cookies when a
# link on another site was followed, and a new key would then take the place of the owner's.
FIRST_CALL = "/_stcore/health"


def sound_cookies(cookies: Mapping[str, str]) -> dict[str, str]:
    """Those of the cookies that hold a key."""
    form = re.compile(rf"{COOKIE}\w*=[0-9a-f]{{32}}", re.ASCII)
    return {name: key for name, key in cookies.items() if form.fullmatch(f"{name}={key}")}


def _set_cookies(headers: MutableHeaders, cookies: Mapping[str, str], request: HTTPConnection) -> None:
    # Behind a proxy that ends TLS, only the page's own address may tell.
    secure = request.url.scheme == "https" or request.headers.get("referer", "").startswith("https:")
    for name, key in cookies.items():
        line = f"{name}={key}; Max-Age={COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Strict"
        headers.append("set-cookie", line + "; Secure" * secure)


def _entering(request: HTTPConnection) -> RedirectResponse | None:
    """The answer to a link with the library's key, or a ticket for it: the same page, without the key."""
    running, key = server.current(), request.query_params.get("key", "")
    if key in running.tickets:
        running.tickets.discard(key)
    elif not secrets.compare_digest(key.encode(), running.library.key.encode()):
        return None
    rest = [pair for pair in request.query_params.multi_items() if pair[0] != "key"]
    response = RedirectResponse(f"?{urlencode(rest)}" if rest else f"./{running.query}", 303)
    if running.library.folder:  # a library in memory is gone before its cookie would be
        name = f"{COOKIE}_{owner_of(running.library.key)[:8]}"  # a cookie for each library
        _set_cookies(response.headers, {name: running.library.key}, request)
    return response


def _is_foreign(request: HTTPConnection) -> bool:
    """Whether another site's page made the request. Ports are not compared, as proxies often leave them out."""
    try:
        origin = urlsplit(request.headers["origin"]).hostname
        return origin not in (urlsplit(f"//{request.headers['host']}").hostname, *st.get_option("server.allowedHosts"))
    except (KeyError, ValueError):
        return "origin" in request.headers


class Doorman:
    """ASGI middleware for `st.App`."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        if scope["type"] == "websocket":
            if _is_foreign(request):
                return await WebSocketClose(1008)(scope, receive, send)
            # Streamlit's own check minds the port, and asks a public service for this machine's address on a mismatch.
            del MutableHeaders(scope=scope)["origin"]
        elif "key" in request.query_params and (response := _entering(request)):
            return await response(scope, receive, send)

        async def send_with_cookies(message: Message) -> None:
            if message["type"] == "http.response.start" and request.headers.get("sec-fetch-site") != "cross-site":
                cookies = {COOKIE: secrets.token_hex(16)} | sound_cookies(request.cookies)
                _set_cookies(MutableHeaders(scope=message), cookies, request)
            await send(message)

        return await self.app(scope, receive, send_with_cookies if scope["path"].endswith(FIRST_CALL) else send)
