import json
from dataclasses import dataclass

import pytest
from bs4 import BeautifulSoup

import gvatlas


@dataclass
class Page:
    """A report as a reader's browser gets it."""

    text: str

    def __post_init__(self):
        self.soup = BeautifulSoup(self.text, "html.parser")
        self.data = json.loads(self.soup.find(id="drawings").string)

    def block(self, title):
        captions = self.soup.select("figcaption b")
        return next(each for each in captions if each.text == title).find_parent("figure")

    def panels(self, title):
        drawings = self.block(title).select(".drawing")
        return [self.data["panels"][int(each["data-panel"])] for each in drawings]

    def hover(self, panel):
        return {
            words: [self.data["shared"][at] for at in columns] for words, columns in panel["hover"]
        }

    def rows(self, title):
        head, *body = (
            [cell.text.strip() for cell in row.select("th, td")]
            for row in self.block(title).select("tr")
        )
        return [dict(zip(head, row, strict=True)) for row in body]


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    def write(**options):
        out = tmp_path_factory.mktemp("report") / "report.html"
        return Page(gvatlas.report(out=out, **options).read_text(encoding="utf-8"))

    return write
