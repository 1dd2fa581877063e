"""Who may sign in to the site, and who has. Secrets are stored only as digests."""

import secrets
from datetime import UTC, datetime, timedelta

from autograder.gradebook.database import Database
from autograder.gradebook.facts import COURSE, Account, Invitation, Revocation, Session
from autograder.records import digest


def note_in(secret: str) -> str:
    """For the secret of a valid session."""
    return bytes.fromhex(secret.partition(".")[2]).decode()


class Access:
    def __init__(self, db: Database) -> None:
        self.db = db
        self._granted: dict[str, Invitation | Session] = {}  # by token
        self._revoked: dict[Account, int] = {}  # the id of each one's latest revocation
        for fact in db.facts(COURSE, [Invitation, Session, Revocation]):
            self._apply(fact)

    def invite(self, account: Account, span: timedelta) -> str:
        """Return the secret of a new link."""
        secret = secrets.token_urlsafe(24)
        self._add(Invitation(account, digest(secret), datetime.now(UTC) + span))
        return secret

    def sign_in(self, account: Account, way: str, expires: datetime, note: str = "") -> str:
        """Return the secret of a new session. `note` is part of it, so nobody can change that."""
        secret = f"{secrets.token_urlsafe(32)}.{note.encode().hex()}"
        self._add(Session(account, digest(secret), expires, way))
        return secret

    def sign_out(self, session: Session) -> None:
        self._add(Revocation(session.account, session.token))

    def revoke(self, account: Account) -> None:
        self._add(Revocation(account))

    def invitation(self, secret: str) -> Invitation | None:
        found = self._valid(secret)
        return found if isinstance(found, Invitation) else None

    def session(self, secret: str) -> Session | None:
        found = self._valid(secret)
        return found if isinstance(found, Session) else None

    def accounts(self) -> set[Account]:
        """Return all that have ever had a link or a session."""
        return {it.account for it in self._granted.values()}

    def _valid(self, secret: str) -> Invitation | Session | None:
        found = self._granted.get(digest(secret.encode(errors="replace").decode()))
        if found is None or found.id < self._revoked.get(found.account, 0):
            return None
        return found if found.expires > datetime.now(UTC) else None

    def _add(self, fact: Invitation | Session | Revocation) -> None:
        self._apply(self.db.add(COURSE, fact))

    def _apply(self, fact: Invitation | Session | Revocation) -> None:
        if not isinstance(fact, Revocation):
            self._granted[fact.token] = fact
        elif fact.token:
            self._granted.pop(fact.token, None)
        else:
            self._revoked[fact.account] = fact.id
