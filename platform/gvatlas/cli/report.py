"""`gvatlas report`."""

from typing import Annotated

from cyclopts import Parameter

from gvatlas.api.report import ReportOptions


def report(options: Annotated[ReportOptions | None, Parameter(name="*")] = None) -> None:
    """Write one HTML file with the findings, figures and checks. It opens without a network."""
    from gvatlas.reporting.page import write

    print(write(options or ReportOptions()))
