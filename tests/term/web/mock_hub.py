"""As much of JupyterHub's API as the site uses, on loopback. test_hub_real.py has a real Hub."""

import base64
import hashlib
import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

SECRET = "the-service's-own-token"
ACCESS = "access:services!service=course"
PREFIX = "/services/course"


class MockHub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.codes, self.tokens = {}, {}
        self.asked, self.broken = [], None  # `broken` is a status and a body to answer with

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def environment(self, subdomains):
        own = "https://course--service.hub.example.edu" if subdomains else ""
        values = {
            "SERVICE_NAME": "course",
            "API_TOKEN": SECRET,
            "API_URL": f"http://127.0.0.1:{self.server_port}/hub/api",
            "CLIENT_ID": "service-course",
            "SERVICE_URL": "http://127.0.0.1:8891",
            "OAUTH_CALLBACK_URL": f"{own}{PREFIX}/oauth_callback",
            "OAUTH_ACCESS_SCOPES": json.dumps(["access:services", ACCESS]),
            "HOST": "https://hub.example.edu",
            "PUBLIC_URL": f"{own or 'https://hub.example.edu'}{PREFIX}/",
        }
        return {f"JUPYTERHUB_{name}": value for name, value in values.items()}

    def authorize(self, address, name, **changes):
        """Return the query with which the Hub sends the browser back."""
        asked, code = dict(parse_qsl(urlsplit(address).query)), secrets.token_hex(8)
        user = {"name": name, "kind": "user", "scopes": [ACCESS], "session_id": code}
        user |= {"token_id": f"a{code}"} | changes
        self.codes[code] = asked["code_challenge"], user
        return {"code": code, "state": asked["state"]}

    def answer(self, path, token, form):
        self.asked.append(path)
        if self.broken:
            return self.broken
        if path == "oauth2/token":
            challenge, user = self.codes.pop(form["code"], (None, None))
            proof = base64.urlsafe_b64encode(
                hashlib.sha256(form["code_verifier"].encode()).digest()
            )
            if form["client_secret"] != SECRET or challenge != proof.decode().rstrip("="):
                return 400, {"error": "invalid_grant"}
            self.tokens[token := secrets.token_hex(16)] = user
            return 200, {"access_token": token}
        if path == "user":
            return 200, self.tokens[token]
        for user in self.tokens.values():
            if token == SECRET and path == f"users/{user['name']}/tokens/{user['token_id']}":
                return 200, user
        return 404, {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"] or 0)).decode()))
        path, token = self.path.removeprefix("/hub/api/"), self.headers["authorization"][6:]
        status, body = self.server.answer(unquote(path), token, form)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_POST = do_GET

    def log_message(self, *what):
        pass
