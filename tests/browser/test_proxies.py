"""The dashboard behind nginx, and in a notebook's frame, with and without jupyter-server-proxy.

Chromium takes every name under .localhost for this machine, so those stand for a server's own name.
"""

import os
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import recscope
from scripts.driver import dashboard, free_port, listening
from tests import studies
from tests.cli.test_serve import printed

NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path f; uwsgi_temp_path u; scgi_temp_path s;
    server {
        listen 127.0.0.1:PORT ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location /recs/ {
            proxy_pass ADDRESS;
            proxy_http_version 1.1;
            proxy_set_header Host $host;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection upgrade;
        }
    }
}"""
NEXT_RUN = {"name": "next.csv", "mimeType": "text/csv", "buffer": b"user,item,rank\n007,a,1\n008,b,1\n009,c,1\n"}


@pytest.fixture
def tab(browser):
    context = browser.new_context(viewport={"width": 1440, "height": 1800}, ignore_https_errors=True)
    context.set_default_timeout(60_000)
    yield context.new_page()
    context.close()


def upload_into_a_copy(app):
    expect(app.locator(".rs-sheet tbody tr").filter(has_text="good")).to_contain_text("0.833")
    app.get_by_role("link", name="Data", exact=True).locator("visible=true").first.click()
    app.locator("input[type=file]").set_input_files(NEXT_RUN)
    app.get_by_role("button", name="Keep a copy with this change").click()
    expect(app.get_by_text("run of next")).to_be_visible()


def test_behind_nginx_with_tls_another_port_and_a_base_path(tab, tmp_path, monkeypatch):
    if not (nginx := shutil.which("nginx")):
        (pytest.fail if os.environ.get("RECSCOPE_NEEDS_NGINX") else pytest.skip)("no nginx was found")
    monkeypatch.setenv("STREAMLIT_SERVER_BASE_URL_PATH", "recs")
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lab.localhost -keyout key.pem -out cert.pem"
    subprocess.run(certify.split(), cwd=tmp_path, check=True, capture_output=True)
    study, port = studies.by_hand(tmp_path / "study"), free_port()
    with dashboard(tmp_path, study, ["--allow-host", "lab.localhost"], public=False) as address:
        (tmp_path / "nginx.conf").write_text(NGINX.replace("PORT", str(port)).replace("ADDRESS", address))
        command = [nginx, "-p", str(tmp_path), "-c", "nginx.conf", "-e", "stderr"]
        with listening(command, port, tmp_path, tmp_path / "nginx.log"):
            tab.goto(f"https://lab.localhost:{port}/recs/")
            expect(tab.get_by_text("open the link that it printed")).to_be_visible()
            tab.goto(f"{tab.url}?{urlsplit(printed(tmp_path)[0]).query}")
            upload_into_a_copy(tab)
            tab.reload()
            expect(tab.get_by_role("button", name="Delete")).to_be_visible()  # the cookie proves the owner
    (cookie,) = [cookie for cookie in tab.context.cookies() if cookie["name"] == "recscope_owner"]
    assert cookie["httpOnly"] and cookie["secure"]


@pytest.mark.parametrize(("host", "hub"), [("127.0.0.1", False), ("localhost", False), ("hub.localhost", True)])
def test_inline_in_a_notebook(tab, tmp_path, monkeypatch, host, hub):
    """The page stands for a notebook that shows the cell's output. Jupyter's own server serves it."""
    outputs, port, base = [], free_port(), "/user/ann/"
    monkeypatch.setattr("recscope.showing.in_notebook", lambda: True)
    monkeypatch.setattr("IPython.display.display", lambda shown, raw: outputs.append(shown["text/html"]))
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))
    options = f"--ip=127.0.0.1 --port={port} --allow-root --ServerApp.base_url={base} --IdentityProvider.token=t"
    command = [sys.executable, "-m", "jupyter_server", *options.split(), f"--ServerApp.extra_static_paths={tmp_path}"]
    command += ["--ServerApp.local_hostnames", host, "--ServerApp.jpserver_extensions", f"jupyter_server_proxy={hub}"]
    result = recscope.evaluate(studies.by_hand(tmp_path / "study"))
    with listening(command, port, tmp_path, tmp_path / "jupyter.log"):
        if hub:
            monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", base)
        with result.show(height=1600):
            config = f'<script id="jupyter-config-data" type="application/json">{{"baseUrl": "{base}"}}</script>'
            (tmp_path / "notebook.html").write_text(config + outputs[0])
            tab.goto(f"http://{host}:{port}{base}api/me?token=t")
            tab.goto(f"http://{host}:{port}{base}static/notebook.html")
            upload_into_a_copy(app := tab.frame_locator("iframe"))
            assert ("/proxy/" in tab.frames[1].url) == hub
            tab.reload()
            app.get_by_role("combobox", name="Study").click()
            expect(app.get_by_role("option", name="Copy of From Python")).to_be_visible()
            expect(tab.get_by_text("on another machine")).to_be_hidden()
