"""An empty gradebook, made from nbgrader's own models."""

import tempfile
from pathlib import Path

from alembic.script import ScriptDirectory
from nbgrader.api import Base
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy import URL, create_engine, text


def create_gradebook(path: Path) -> None:
    # nbgrader's `Gradebook` would need the `alembic` command on PATH, and can be left half made.
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        draft = Path(folder) / path.name
        engine = create_engine(URL.create("sqlite", database=str(draft)))
        with engine.begin() as db:
            db.execute(text("PRAGMA synchronous = OFF"))
            Base.metadata.create_all(db)
            db.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)"))
            head = ScriptDirectory(ALEMBIC_DIR).get_current_head()
            db.execute(text("INSERT INTO alembic_version VALUES (:head)"), {"head": head})
        engine.dispose()
        draft.replace(path)
