"""Which studies a browser owns. It proves that with the secret keys in its cookies, which no link holds."""

from __future__ import annotations

import secrets

import streamlit as st

from dashboard import server
from dashboard.library.base import Listing
from dashboard.middleware import COOKIE, sound_cookies


def _cookies() -> dict[str, str]:
    """The keys of this browser, by their cookies' names. One that takes no cookies has a key for this visit only."""
    if "cookies" not in st.session_state:
        st.session_state["cookies"] = {COOKIE: secrets.token_hex(16)} | sound_cookies(st.context.cookies)
    return st.session_state["cookies"]


def own_key() -> str:
    """The key that this browser's new studies are kept under."""
    return _cookies()[COOKIE]


def keys() -> list[str]:
    """Its own key, and those of the libraries that it has been let into."""
    return list(_cookies().values())


def admit() -> None:
    """Give this visit the library's key."""
    _cookies()["library"] = server.current().library.key


def is_account() -> bool:
    """Whether this browser belongs to the account that runs the server."""
    return server.current().library.owns(keys(), "")


def owns(owner: str) -> bool:
    return server.current().library.owns(keys(), owner)


def my_studies() -> list[Listing]:
    """The kept studies that this browser owns, the latest first."""
    mine = [listing for listing in server.current().library.listings() if owns(listing.owner)]
    return sorted(mine, key=lambda listing: listing.changed, reverse=True)
