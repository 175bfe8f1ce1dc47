import random
import subprocess
import sys
from datetime import date, timedelta

import pytest
import shapely

import gvatlas

HEADER = "id,time,lon,lat"


class Folder:
    """A project's folder, with a map of four square tracts and a place for daily files."""

    def __init__(self, path):
        self.path = path
        self.file = path / "gvatlas.toml"
        self.processes = []
        (path / "in").mkdir(parents=True)
        squares = [
            f'{name},1000,"{shapely.box(x, y, x + 0.1, y + 0.1)}"'
            for name, x, y in zip("ABCD", [-77.1, -77.0] * 2, [38.8, 38.8, 38.9, 38.9], strict=True)
        ]
        self.write("tracts.csv", "geoid,population,geometry", *squares)

    def write(self, name, *lines):
        (self.path / name).write_text("\n".join([*lines, ""]))

    def describe(self, *tables):
        self.write("gvatlas.toml", *tables)

    def shots(self, day, rows=40, *, bad=0, days=1):
        """Return lines of synthetic shots from a day on; the last `bad` have no time."""
        draw = random.Random(day)
        lines = []
        for number in range(rows):
            when = date(2024, 1, 1) + timedelta(day + draw.randrange(days))
            time = f"{when} {draw.randrange(24):02}:{draw.randrange(60):02}"
            lon, lat = draw.uniform(-77.09, -76.91), draw.uniform(38.81, 38.99)
            lines.append(
                f"{day}-{number},{time if number < rows - bad else ''},{lon:.5f},{lat:.5f}"
            )
        return lines

    def drop(self, day, rows=40, **more):
        self.write(f"in/{day:03}.csv", HEADER, *self.shots(day, rows, **more))

    def run(self, **options):
        """Run the project, and return the result of each step that was not fresh."""
        try:
            job = gvatlas.run(self.file, **options)
        except gvatlas.JobError as error:
            job = error.job
        return {step.step: step for step in job.steps if step.status != "fresh"}

    def statuses(self, **options):
        return {label: step.status for label, step in self.run(**options).items()}

    def start(self, *arguments, **keywords):
        """Start a command in this folder, as the leader of a process group."""
        process = subprocess.Popen(
            [sys.executable, "-m", "gvatlas", *arguments],
            cwd=self.path,
            text=True,
            start_new_session=True,
            **{"stderr": subprocess.PIPE} | keywords,
        )
        self.processes.append(process)
        return process

    TRACTS = '[[load]]\nkind = "tracts"\nfiles = "tracts.csv"\nname = "city"'
    SHOTS = '[[load]]\nkind = "shots"\nfiles = "in/*.csv"\nname = "shots"'
    COUNT = '[[aggregate]]\ndataset = "shots"\ntracts = "city"\nas = "count"'
    RATE = '[[derive]]\ntracts = "city"\nas = "rate"\nexpression = "Count / population"'
    KNOX = '[[fit.interaction]]\nevents = "shots"\npermutations = 19'


@pytest.fixture
def folder(tmp_path):
    made = Folder(tmp_path / "town [1]")
    yield made
    for process in made.processes:
        process.kill()
        process.wait()
