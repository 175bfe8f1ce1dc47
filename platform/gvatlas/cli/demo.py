"""`gvatlas demo`."""

from gvatlas.api import demo as api
from gvatlas.cli.runs import show


def demo() -> None:
    """Load a synthetic city, fit the models, and print what they find."""
    for run in api.demo():
        show(run)
        print()
    print('The results are tables. Try: gvatlas sql "SELECT * FROM results.parameter"')
