"""The study and the view in the URL, so that a reload, Back and a link all show the same."""

from __future__ import annotations

from collections.abc import Mapping

import streamlit as st

from dashboard.session import identity
from dashboard.session.visit import PASSING, Visit
from metrics.analysis.view_state import ViewState, is_choice
from metrics.analysis.wording import listed

Parameters = Mapping[str, list[str]]

# With this parameter, a link holds the whole view. Without it, its choices go on top of the study's own.
WHOLE = "view"

# Streamlit adds a history entry each time that the URL is written, which would make Back stay on the same page.
# No option changes that, and its own binding of widgets to the URL leaves out defaults and drops unknown values.
ONE_ENTRY_PER_PAGE = """history.pushState = function (state, title, url) {
    const samePage = new URL(url, location.href).pathname == location.pathname;
    History.prototype[samePage ? "replaceState" : "pushState"].call(history, state, title, url);
};"""

# Streamlit strips a picture's referrer policy. So pictures come with no `src`, and get it here along with the policy.
LOAD_PICTURES = """window.loadPictures ||= () => document.querySelectorAll("img[data-picture]:not([src])").forEach(
    img => Object.assign(img, {referrerPolicy: "no-referrer", onerror: () => img.remove(), src: img.dataset.picture}));
window.pictureObserver ||= new MutationObserver(loadPictures);
pictureObserver.observe(document.body, {childList: true, subtree: true});
loadPictures();"""


def to_parameters(study: str | None, view: ViewState, opening: ViewState | None) -> dict[str, list[str]]:
    """`opening` is the study's own view, if that never changes. A link to just that stays short."""
    if view.without(PASSING) == opening:
        chosen = {name: view.all(name) for name in PASSING if view.get(name)}
    else:
        chosen = {WHOLE: ["whole"], **view.to_dict()}
    return ({"study": [study]} if study else {}) | chosen


def to_view(parameters: Parameters, opening: ViewState) -> ViewState:
    return (ViewState() if WHOLE in parameters else opening).changed(parameters)


def follow(visit: Visit, page: str) -> None:
    """Read the URL if the browser changed it, as on arriving and on Back. Otherwise write it."""
    incoming = {name: st.query_params.get_all(name) for name in st.query_params}
    last_page, written = st.session_state.get("url", (None, None))
    key = incoming.pop("key", None)
    if key and not identity.accept_key(key[-1]):
        visit.messages.append("The key in this link is wrong or used up. Open the link that `recscope` printed.")
    with st.container(key="hidden"):
        script = f"{ONE_ENTRY_PER_PAGE} {LOAD_PICTURES} {identity.cookie_script()}"
        st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
    visit.moved |= written is not None and page != last_page and not incoming  # the navigation empties the URL
    if written is None or (not visit.moved and incoming != written):
        _arrive(visit, incoming, first=written is None)
    if visit.moved or key:
        incoming = to_parameters(visit.study, visit.view, None if visit.kept else visit.opening_view)
        st.query_params.from_dict(incoming)
    st.session_state["url"], visit.moved = (page, incoming), False


def _arrive(visit: Visit, parameters: Parameters, first: bool) -> None:
    known = ("study", WHOLE)
    if unknown := [
        f"'{name}'" for name in parameters if not (name in known or is_choice(name) or name.startswith("utm_"))
    ]:
        visit.messages.append(f"The link has {listed(unknown)}, which is no choice of this dashboard.")
    study = parameters.get("study", [None])[-1]
    if first or study != visit.study:
        visit.open(study)
    visit.view = to_view(parameters, visit.opening_view)
    visit.moved = visit.kept is not None and WHOLE not in parameters  # its owner may change the kept view later
