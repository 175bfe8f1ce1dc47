"""Which gvatlas set a database up. It is a schema's comment, which every role can read."""

import hashlib
import re
from dataclasses import dataclass, replace

import psycopg

from gvatlas import settings
from gvatlas.errors import DatabaseError


@dataclass(frozen=True)
class Stamp:
    """A version of gvatlas, its last revision, and the digest of its migrations and SQL files."""

    version: str
    revision: str
    digest: str

    @staticmethod
    def parse(comment: str) -> "Stamp":
        """Read a comment. What it does not say is empty."""
        fields = dict(re.findall(r"(\w+): ([\w.+!]+)", comment))
        return Stamp(*(fields.get(name, "") for name in ("Version", "Revision", "Digest")))

    @staticmethod
    def read(connection: psycopg.Connection) -> "Stamp | None":
        """Return a database's stamp, or None if gvatlas has not been set up in it."""
        query = "SELECT obj_description(to_regnamespace('gvatlas'), 'pg_namespace')"
        ((comment,),) = connection.execute(query)
        return Stamp.parse(comment) if comment else None

    @property
    def statement(self) -> str:
        """The SQL that records this stamp."""
        fields = f"Version: {self.version}, Revision: {self.revision}, Digest: {self.digest}"
        return f"COMMENT ON SCHEMA gvatlas IS 'The gvatlas that set this database up. {fields}'"

    def outdated(self) -> "Stamp":
        """Return a stamp that calls for an upgrade."""
        return replace(self, digest="none")

    def refuse_newer(self, subject: str = "The database") -> None:
        """Raise `DatabaseError` if a later gvatlas than this one made the stamp."""
        from importlib.metadata import version

        from alembic.script import ScriptDirectory
        from packaging.version import Version

        scripts = ScriptDirectory(settings.bundled("alembic"))
        known = {"", *(script.revision for script in scripts.walk_revisions())}
        ours = version("gvatlas")
        if self.revision not in known or Version(self.version or "0") > Version(ours):
            raise DatabaseError(
                f"{subject} (gvatlas {self.version}, revision {self.revision}) is newer than this "
                f"gvatlas ({ours}, revision {scripts.get_current_head()}). Upgrade gvatlas."
            )


def schema_digest() -> str:
    """Return a hash of the migrations and SQL files that this version ships."""
    files = [*settings.bundled("alembic").rglob("*.py"), *settings.bundled("sql").rglob("*.sql")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()[:16]
