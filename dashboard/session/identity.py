"""Which studies a browser owns. It proves that with secrets in its cookies, which no link holds."""

from __future__ import annotations

import json
import re
import secrets

import streamlit as st

from dashboard import server
from dashboard.library.base import Listing, owner_of
from dashboard.library.disk import DiskLibrary

COOKIE = "recscope_owner"
COOKIE_SECONDS = 400 * 86_400  # the most that browsers allow; each visit renews it


def _cookies() -> dict[str, str]:
    """The browser's own key, which a new browser is given here, and the library's key if the browser has it."""
    if "cookies" not in st.session_state:
        sent = {name: value for name, value in st.context.cookies.items() if name.startswith(COOKIE)}
        sound = {
            name: key for name, key in sent.items() if re.fullmatch(r"\w+=[0-9a-f]{32}", f"{name}={key}", re.ASCII)
        }
        st.session_state["cookies"] = {COOKIE: secrets.token_hex(16)} | sound
    return st.session_state["cookies"]


def accept_key(key: str) -> bool:
    """Take the library's key, or a ticket for it, from the link that the command printed or opened."""
    running = server.current()
    if not isinstance(library := running.library, DiskLibrary):
        return False
    if key not in running.tickets and not secrets.compare_digest(key.encode(), library.key.encode()):
        return False
    running.tickets.discard(key)
    _cookies()[f"{COOKIE}_{owner_of(library.key)[:8]}"] = library.key  # a cookie for each library
    return True


def cookie_script() -> str:
    """Streamlit can read cookies but not set them, so a script does."""
    lines = [f"{name}={key}; Max-Age={COOKIE_SECONDS}; Path=/; SameSite=Strict" for name, key in _cookies().items()]
    secure = "(location.protocol == 'https:' ? '; Secure' : '')"
    return f"for (const line of {json.dumps(lines)}) document.cookie = line + {secure};"


def me() -> str:
    return owner_of(_cookies()[COOKIE])


def is_account() -> bool:
    """Whether this browser belongs to the account that runs the server."""
    library = server.current().library
    return isinstance(library, DiskLibrary) and owner_of(library.key) in map(owner_of, _cookies().values())


def owns(owner: str) -> bool:
    return owner == me() or is_account()


def my_studies() -> list[Listing]:
    """The latest first."""
    mine = [listing for listing in server.current().library.listings() if owns(listing.owner)]
    return sorted(mine, key=lambda listing: listing.changed, reverse=True)
