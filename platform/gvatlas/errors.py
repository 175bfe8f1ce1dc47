"""The errors that gvatlas raises on purpose. Each message names the cause and, if any, the fix."""


class GvatlasError(Exception):
    """The base of every error below."""


class InputError(GvatlasError):
    """A file, an option or a stored dataset cannot be used as given."""


class NoRowsError(InputError):
    """The files to load have headers but no rows."""


class DatabaseError(GvatlasError):
    """The database cannot be reached, or refused a statement."""


class SetupError(GvatlasError):
    """PostGIS or CmdStan could not be installed, started or compiled."""


class FitError(GvatlasError):
    """A model could not be fitted well enough to publish."""
