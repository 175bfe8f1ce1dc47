"""The tables, as SQLAlchemy declares them. A migration in `alembic/versions` creates each."""

from gvatlas.tables import core, hawkes, results
from gvatlas.tables.base import metadata

__all__ = ["core", "hawkes", "metadata", "results"]
