"""The report: one HTML file that an analyst can send."""

from pathlib import Path

from gvatlas.api import takes
from gvatlas.options import Name, Role, options


@options
class ReportOptions:
    """Which runs to report, and where."""

    out: Path = Path("report.html")
    """The HTML file to write. An earlier one is replaced."""

    run: tuple[int | Name, ...] = ()
    """A run's number, or a name for its latest successful runs. By default, every name."""

    model: tuple[Name, ...] = ()
    """Report only runs of this model: hawkes, interaction, comparison, bym or risk."""

    title: Name = "Gun violence report"
    """The page's heading."""

    role: Role = "analyst"
    """The role that reads. No role puts a restricted row on the page."""

    def __post_init__(self) -> None:
        if self.out.suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"--out is an HTML file, and {self.out} does not end in .html")


@takes(ReportOptions)
def report(options: ReportOptions) -> Path:
    """Write the findings, figures and checks of some runs as one page, and return its path."""
    from gvatlas.reporting.page import write

    return write(options)
