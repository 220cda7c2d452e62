"""As much of Google Cloud Storage's JSON API as reading needs: list a prefix, describe an object, and send it.

Its argument is the objects, as JSON. It prints its port.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

OBJECTS = json.loads(sys.argv[1])


class GoogleMock(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query, name = dict(parse_qsl(url.query)), unquote(url.path.partition("/o/")[2])
        described = {key: {"bucket": "bucket", "name": key, "size": len(text)} for key, text in OBJECTS.items()}
        if url.path.endswith("/o"):
            prefix = query.get("prefix", "")
            keys = [key.removeprefix(prefix) for key in described if key.startswith(prefix)]
            nested = [key for key in keys if "delimiter" in query and "/" in key]
            items = [described[prefix + key] for key in keys if key not in nested]
            folders = sorted({f"{prefix}{key.split('/')[0]}/" for key in nested})
            self.reply(200, json.dumps({"items": items, "prefixes": folders}))
        elif name not in described:
            self.reply(404, "{}")
        elif query.get("alt") == "media":
            start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")[0])
            self.reply(200, OBJECTS[name][start:])
        else:
            self.reply(200, json.dumps(described[name]))

    def reply(self, status, text):
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


with ThreadingHTTPServer(("127.0.0.1", 0), GoogleMock) as server:
    print(server.server_port, flush=True)
    server.serve_forever()
