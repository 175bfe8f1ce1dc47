"""The manual's commands and links, and the rules that it states about the code."""

import ast
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from gvatlas.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def shell_blocks(page):
    return re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@each_page
def test_every_command_shown_is_one_that_gvatlas_takes(page):
    for block in shell_blocks(page):
        for line in re.findall(r'\bgvatlas ((?:"[^"]*"|\\\n|[^\n<>|&])*)', block):
            words = shlex.split(line.replace("\\\n", " "), comments=True)
            command, _, _ = app.parse_args(words)
            assert command.__module__.startswith("gvatlas."), line


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


@pytest.mark.slow
def test_the_tutorial_runs_word_for_word(database, real_data, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    given = os.environ | {"DATA": str(real_data.resolve() / "dc"), "PATH": path}
    script = "".join(shell_blocks(ROOT / "docs/tutorial.md"))
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=given, check=True)
    assert "points to contagion" in (tmp_path / "washington.html").read_text()
    assert "tract_risk" in (tmp_path / "washington.qgs").read_text()


ABOVE = ("gvatlas.cli", "gvatlas.pipeline", "gvatlas.reporting", "gvatlas.exporting")


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("etl", (*ABOVE, "gvatlas.models")),
        ("platform/gvatlas/models", (*ABOVE, "gvatlas.api", "gvatlas_etl")),
        ("platform/gvatlas/database", (*ABOVE, "gvatlas.models", "gvatlas_etl")),
        ("platform/gvatlas/tables", (*ABOVE, "gvatlas.api", "gvatlas.models", "gvatlas_etl")),
    ],
)
def test_imports_run_one_way(folder, forbidden):
    imported = {
        f"{getattr(node, 'module', None) or ''}.{alias.name}".lstrip(".")
        for file in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    assert imported
    assert [name for name in imported if name.startswith(forbidden)] == []
