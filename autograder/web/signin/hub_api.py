"""What JupyterHub tells a service through its environment, and what the site asks of the Hub."""

import base64
import hashlib
import http.client
import os
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import quote, urlencode, urlsplit

import msgspec

from autograder.errors import UserError
from autograder.records import Record

SECRETS = ("JUPYTERHUB_API_TOKEN", "JPY_API_TOKEN")
NEEDED = (
    "API_TOKEN",
    "API_URL",
    "CLIENT_ID",
    "SERVICE_URL",
    "OAUTH_CALLBACK_URL",
    "OAUTH_ACCESS_SCOPES",
)
WAIT_SECONDS = 5
Reply = TypeVar("Reply")


class HubError(Exception):
    """Its text never has a token."""

    def __init__(self, text: str, status: int = 0) -> None:
        super().__init__(text)
        self.status = status


class _Issued(Record, frozen=True):
    access_token: str


class Grant(Record, frozen=True):
    """What a token allows at this moment."""

    scopes: frozenset[str]
    session_id: str | None = None  # of the login at the Hub that it came from


class User(Grant, frozen=True):
    name: str = ""
    kind: str = ""
    token_id: str | None = None  # names the token, and opens nothing


@dataclass(frozen=True)
class HubApi:
    secret: str = field(repr=False)
    api_url: str
    client_id: str
    service_url: str  # to listen at
    callback_url: str
    access_scopes: frozenset[str]
    public_url: str = ""  # of the service
    hub_origin: str = ""  # known if the Hub has `public_url` or subdomains

    @property
    def address(self) -> str:
        """It is only a path if the Hub does not know its own address."""
        return (self.public_url or self.callback_url.removesuffix("oauth_callback")).rstrip("/")

    @property
    def shares_origin(self) -> bool:
        """`hub_origin` alone proves nothing. Only subdomains put a host in the callback."""
        own, hub = urlsplit(self.callback_url).hostname, urlsplit(self.hub_origin).hostname
        return not own or not hub or own == hub

    def page(self, path: str) -> str:
        """Return where a browser finds one of the Hub's pages."""
        base = urlsplit(self.api_url).path.rstrip("/").removesuffix("api")
        return f"{self.hub_origin}{base}{path}"

    def authorize_url(self, state: str, verifier: str) -> str:
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
        query = {
            "client_id": self.client_id,
            "redirect_uri": self.callback_url,
            "response_type": "code",
            "state": state,
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        return f"{self.page('api/oauth2/authorize')}?{urlencode(query)}"

    def user_for(self, code: str, verifier: str) -> User:
        """The user's token is used for one question, and goes no further than this."""
        form = {
            "client_id": self.client_id,
            "client_secret": self.secret,
            "grant_type": "authorization_code",
            "code": code,
            "code_verifier": verifier,
            "redirect_uri": self.callback_url,
        }
        issued = self._ask("oauth2/token", self.secret, _Issued, urlencode(form))
        return self._ask("user", issued.access_token, User)

    def grant(self, name: str, token_id: str) -> Grant:
        """The service needs the scope `read:tokens` for this."""
        path = f"users/{quote(name, safe='')}/tokens/{quote(token_id, safe='')}"
        return self._ask(path, self.secret, Grant)

    def allows(self, grant: Grant) -> bool:
        return not self.access_scopes.isdisjoint(grant.scopes)

    def _ask(self, path: str, token: str, reply: type[Reply], form: str | None = None) -> Reply:
        """urllib would take the token along to a proxy, or wherever a redirect led."""
        api = urlsplit(self.api_url)
        is_tls = api.scheme == "https"
        kind = http.client.HTTPSConnection if is_tls else http.client.HTTPConnection
        connection = kind(api.netloc, timeout=WAIT_SECONDS)
        headers = {
            "Authorization": f"token {token}",
            "Content-Type": "application/x-www-form-urlencoded",
        }
        try:
            connection.request(
                "POST" if form else "GET", f"{api.path.rstrip('/')}/{path}", form, headers
            )
            response = connection.getresponse()
            if response.status != 200:
                raise HubError(f"JupyterHub answered {response.status}", response.status)
            return msgspec.json.decode(response.read(), type=reply)
        except (OSError, ValueError, http.client.HTTPException, msgspec.DecodeError) as error:
            why = type(error).__name__
            raise HubError(f"{self.api_url} gave no usable answer ({why})") from None
        finally:
            connection.close()


def take_from_environment() -> HubApi | None:
    """Return the Hub whose service this is, and remove its secrets, which a judge would inherit.

    A terminal in a user's own server has most of these variables too, but no service's name.
    """
    given = {
        name.removeprefix("JUPYTERHUB_"): value
        for name, value in os.environ.items()
        if name.startswith("JUPYTERHUB_")
    }
    forget_secrets()
    if not given.get("SERVICE_NAME"):
        return None
    if missing := [f"JUPYTERHUB_{name}" for name in NEEDED if not given.get(name)]:
        raise UserError(
            f"This is a JupyterHub service, but it lacks {', '.join(missing)}. Give the service a "
            "`url` and a `command` in jupyterhub_config.py, as docs/signing-in.md shows."
        )
    listening, api = urlsplit(given["SERVICE_URL"]), urlsplit(given["API_URL"])
    if given.get("SSL_KEYFILE") or listening.scheme != "http" or "unix" in api.scheme:
        raise UserError(
            "The site works neither with JupyterHub's `internal_ssl` nor with its Unix sockets. "
            "Give the service a `url` like http://127.0.0.1:8890, or run the site apart from the "
            "Hub, with personal links."
        )
    try:
        scopes = msgspec.json.decode(given["OAUTH_ACCESS_SCOPES"], type=frozenset[str])
    except msgspec.DecodeError:
        raise UserError("JUPYTERHUB_OAUTH_ACCESS_SCOPES must be a JSON list of scopes.") from None
    return HubApi(
        secret=given["API_TOKEN"],
        api_url=given["API_URL"],
        client_id=given["CLIENT_ID"],
        service_url=given["SERVICE_URL"],
        callback_url=given["OAUTH_CALLBACK_URL"],
        access_scopes=scopes,
        public_url=given.get("PUBLIC_URL", ""),
        hub_origin=given.get("HOST", "").rstrip("/"),
    )


def forget_secrets() -> None:
    for name in SECRETS:
        os.environ.pop(name, None)
