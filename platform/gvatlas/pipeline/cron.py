"""A project's [[schedule]] table, and the times that it names."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone

from gvatlas.options import options


@options
class Schedule:
    """When `gvatlas schedule` runs the project."""

    cron: str
    """Minute, hour, day of month, month and day of week, as Debian's cron reads them."""

    timezone: ZoneInfo | None = None
    """The IANA zone of those times; by default the machine's."""

    step: tuple[str, ...] = ()
    """Run only these steps and what they need."""

    def __post_init__(self) -> None:
        try:
            self.after(datetime.now(UTC))
        except (CronSimError, StopIteration) as error:
            why = str(error) or "It never comes"
            raise ValueError(
                f"{self.cron!r} is no cron expression, like '0 2 * * *'. {why}."
            ) from None

    def after(self, instant: datetime) -> datetime:
        """Return the next time that is later than an instant, in the schedule's zone."""
        return next(CronSim(self.cron, instant.astimezone(self.timezone or get_localzone())))
