"""Kills, crashes, a full disk and company: none may leave a partial dataset or result."""

import os
import random
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psycopg
import pytest

import gvatlas
from gvatlas.database import connection, server

LOAD = "load shots shots"
ROWS = 20_000
SMALL_MAP = '[[simulate.tracts]]\nname = "map"\nsize = 100'
BYM = '[[fit.bym]]\ntracts = "map"\noutcome = "events"\nmethod = "laplace"\ndraws = 1000'
HAWKES = """
[[simulate.shots]]
events = 800
days = 240
[[fit.hawkes]]
events = "synthetic_shots"
placebos = 0
"""
SHOTS = "SELECT type, count(*) FROM core.shot GROUP BY type"
POINTS = [2, pytest.param(10, marks=pytest.mark.slow)]


def rows(query, url=None):
    with psycopg.connect(url or gvatlas.database_url("etl")) as link:
        return link.execute(query).fetchall()


def deliver(folder, version, count=ROWS):
    """Write a version of the shots that differs in every row. Return what SHOTS gives for it."""
    lines = folder.shots(0, count + version, days=300)
    folder.write("in/all.csv", "id,time,lon,lat,type", *(f"{x},v{version}" for x in lines))
    return [(f"v{version}", count + version)]


def locked(name):
    """Return a query that has a row while gvatlas holds one of its advisory locks."""
    return f"""
        SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
        WHERE datname = current_database() AND hashtext('gvatlas {name}')::oid IN (classid, objid)
    """


def await_row(query, process, url):
    with psycopg.connect(url, autocommit=True) as link:
        while not link.execute(query).rowcount:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.005)


def seconds_held(name, process, url):
    """Let a command finish, and return for how long it held a lock."""
    await_row(locked(name), process, url)
    start = time.monotonic()
    with psycopg.connect(url, autocommit=True) as link:
        while link.execute(locked(name)).rowcount:
            time.sleep(0.005)
    seconds = time.monotonic() - start
    assert process.wait() == 0, process.stderr.read()
    return seconds


@contextmanager
def stalled_at(table, folder):
    """Start a job, and yield its process when it is about to write to a table."""
    url = gvatlas.database_url("owner")
    with psycopg.connect(url, autocommit=True) as holder:
        holder.execute(f"BEGIN; LOCK {table} IN SHARE MODE")
        process = folder.start("run")
        waits = f"SELECT FROM pg_locks WHERE relation = '{table}'::regclass AND NOT granted"
        await_row(waits, process, url)
        yield process
        with suppress(psycopg.OperationalError):
            holder.execute("ROLLBACK")


def kill(process):
    """Kill the command alone, as the kernel would, and afterwards the programs that it started."""
    process.kill()
    process.wait()
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def kill_within(seconds, name, process, url, draw):
    await_row(locked(name), process, url)
    time.sleep(draw.uniform(0, seconds))
    kill(process)


def recover(folder):
    """Run the next job. Return how many jobs had died, all of which must now be marked."""
    dead = rows("SELECT job_id FROM results.job WHERE status = 'running'")
    gvatlas.run(folder.file)
    marked = (
        "SELECT job_id FROM results.job WHERE status = 'failed' AND error LIKE '%ended before%'"
    )
    assert set(dead) <= set(rows(marked))
    for table in "job", "job_step", "run":
        assert rows(f"SELECT FROM results.{table} WHERE status = 'running'") == []
    assert folder.run() == {}
    return len(dead)


@pytest.mark.parametrize("points", POINTS)
def test_a_load_that_is_killed_leaves_the_old_rows_or_the_new(database, folder, points):
    url, draw = gvatlas.database_url("etl"), random.Random(points)
    folder.describe(folder.SHOTS, "replace = true")
    old = deliver(folder, 0)
    seconds = seconds_held("dataset", folder.start("run"), url)
    new = deliver(folder, 1)
    with stalled_at("core.load", folder) as process:  # every row is written by then
        kill(process)
    assert rows(SHOTS) == old
    assert (recover(folder), rows(SHOTS)) == (1, new)

    for point in range(points):
        old, new = new, deliver(folder, 2 + point)
        if point % 2:  # a first load takes another path
            gvatlas.delete("shots")
            old = []
        loads = len(rows("SELECT FROM core.load"))
        kill_within(seconds, "dataset", folder.start("run"), url, draw)
        ((shots, loads_now, datasets),) = rows(f"""
            SELECT ARRAY(SELECT json_build_array(type, count) FROM ({SHOTS}) AS s),
                   (SELECT count(*) FROM core.load), (SELECT count(*) FROM core.dataset)
        """)
        found = [*map(tuple, shots)], loads_now, datasets
        assert found in ((old, loads, len(old)), (new, loads + 1, 1))
        recover(folder)
        assert rows(SHOTS) == new


def test_a_job_that_is_told_to_stop_records_that_itself(database, folder):
    folder.describe(folder.SHOTS)
    folder.drop(1)
    with stalled_at("core.load", folder) as process:
        process.terminate()
        assert (process.communicate()[1], process.returncode) == ("", 130)
    history = rows("SELECT job_status, status, message FROM results.job_history")
    assert (history, rows(SHOTS)) == ([("failed", "failed", "It was interrupted.")], [])


def result_counts():
    """Return each run's status, with its number of rows in every table of results."""
    tables = rows("""
        SELECT conrelid::regclass::text FROM pg_constraint
        WHERE confrelid = 'results.run'::regclass AND confdeltype = 'c' AND conrelid <> confrelid
    """)
    counts = ", ".join(f"(SELECT count(*) FROM {t} WHERE run_id = r.run_id)" for (t,) in tables)
    return rows(f"SELECT status, ARRAY[{counts}] FROM results.run AS r ORDER BY run_id")


@pytest.mark.parametrize(
    ("steps", "points"),
    [
        pytest.param([SMALL_MAP, BYM], 1, id="bym"),
        pytest.param([SMALL_MAP, BYM], 8, id="bym-more", marks=pytest.mark.slow),
        pytest.param([HAWKES], 4, id="hawkes", marks=pytest.mark.slow),
    ],
)
def test_a_fit_that_is_killed_leaves_no_result_and_is_marked_failed(
    database, folder, steps, points
):
    url, draw = gvatlas.database_url("etl"), random.Random(points)
    folder.describe(*steps)
    seconds = seconds_held("run", folder.start("run"), url)
    ((_, whole),) = result_counts()
    nothing = [0] * len(whole)

    folder.describe(*steps, 'name = "other"')
    with stalled_at("results.metric", folder) as process:  # the draws are written by then
        kill(process)
    assert result_counts() == [("succeeded", whole), ("running", nothing)]
    assert recover(folder) == 1
    assert result_counts()[1:] == [("failed", nothing), ("succeeded", whole)]

    for point in range(points):
        folder.describe(*steps, f'name = "point {point}"')
        kill_within(seconds, "run", folder.start("run"), url, draw)
        assert result_counts()[-1] in (("running", nothing), ("succeeded", whole))
        recover(folder)
        assert result_counts()[-1] == ("succeeded", whole)
    assert all(run in (("failed", nothing), ("succeeded", whole)) for run in result_counts())


@pytest.mark.parametrize("points", POINTS)
def test_a_migration_that_is_killed_leaves_no_table_or_all(cluster, folder, monkeypatch, points):
    draw, url = random.Random(points), cluster.url(server.ADMIN, "unborn")
    objects = """
        SELECT count(*) FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
        WHERE nspname IN ('core', 'results', 'restricted', 'gis', 'gvatlas')
    """
    monkeypatch.setenv("GVATLAS_DATABASE_URL", url)
    folder.describe(folder.SHOTS)
    folder.drop(1)

    @contextmanager
    def upgrading():
        with psycopg.connect(cluster.url(server.ADMIN, "postgres"), autocommit=True) as admin:
            admin.execute("CREATE DATABASE unborn")
            try:
                yield folder.start("db", "upgrade")
            finally:
                admin.execute("DROP DATABASE unborn WITH (FORCE)")

    with upgrading() as process:
        seconds, whole = seconds_held("schema", process, url), rows(objects, url)
    left = []
    for point in range(points):
        with upgrading() as process:
            kill_within(seconds * (point + 1) / points, "schema", process, url, draw)
            left.append(rows(objects, url))
            assert folder.statuses() == {LOAD: "succeeded"}
            assert rows(objects, url) == whole
    assert [(0,)] in left
    assert all(found in ([(0,)], whole) for found in left)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home of the test's own, whose server it can stop."""
    monkeypatch.setenv("GVATLAS_HOME", str(tmp_path / "home"))
    yield tmp_path / "home"
    server.stop()


@pytest.mark.slow
@pytest.mark.parametrize("seconds", [0, 0.2, 0.5, 0.9, 1.4, 2, 3])
def test_a_first_start_that_is_killed_is_finished_by_the_next_job(home, folder, seconds):
    folder.describe(folder.SHOTS)
    folder.drop(1)
    process = folder.start("run")
    while not (home / "secrets.json").exists():
        time.sleep(0.005)
    time.sleep(seconds)
    process.kill()  # initdb or pg_ctl lives on
    gvatlas.run(folder.file)
    assert rows("SELECT count(*) FROM core.shot") == [(40,)]


def stop_at_once(home):
    server._run("pg_ctl", "stop", "--pgdata", home / "server" / "data", "--mode=immediate")
    assert not server.is_running()


def crash(home):
    """Kill the load's own server process, so that the server ends the others and recovers."""
    ((waiting,),) = rows("SELECT pid FROM pg_locks WHERE NOT granted")
    os.kill(waiting, signal.SIGKILL)


@pytest.mark.parametrize("stop", [stop_at_once, pytest.param(crash, marks=pytest.mark.slow)])
def test_a_database_that_stops_in_a_load_is_back_for_the_next_job(home, folder, stop):
    folder.describe(folder.SHOTS, "replace = true")
    old = deliver(folder, 0)
    gvatlas.run(folder.file)
    new = deliver(folder, 1)
    with stalled_at("core.load", folder) as process:
        stop(home)
    error = process.communicate()[1]
    assert (process.returncode, "Traceback" in error) == (1, False), error

    (folder.path / "in/all.csv").rename(folder.path / "held back")
    deliver(folder, 0)
    assert folder.run() == {}
    assert rows(SHOTS) == old
    statuses = rows("SELECT status FROM results.job ORDER BY job_id")
    assert statuses == [("succeeded",), ("failed",), ("succeeded",)]
    (folder.path / "held back").replace(folder.path / "in/all.csv")
    assert (folder.statuses(), rows(SHOTS)) == ({LOAD: "succeeded"}, new)


class SmallDisk:
    """A shell whose gvatlas keeps its home and its temporary files on a private tmpfs."""

    # The namespace needs no root, and takes its mount along when it ends.
    ENTER = ("unshare", "--map-user=1000", "--map-group=1000", "--mount", "--keep-caps", "sh")

    def __init__(self, path, cwd):
        self.path, self.cwd = path, cwd
        self.shell = subprocess.Popen(
            self.ENTER,
            cwd=cwd,
            env=os.environ | {"GVATLAS_HOME": str(path / "home"), "TMPDIR": str(path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, *command):
        line = shlex.join(map(str, command))
        print(f"{line} < /dev/null > printed 2>&1; echo $?", file=self.shell.stdin, flush=True)
        return int(self.shell.stdout.readline()), (self.cwd / "printed").read_text()

    def gvatlas(self, *arguments):
        return self.run(sys.executable, "-m", "gvatlas", *arguments)

    def fill(self, free_kb):
        self.run("dd", "if=/dev/zero", f"of={self.path}/filler", "bs=1M")
        self.run("truncate", f"--size=-{free_kb}K", self.path / "filler")

    def free(self):
        self.run("rm", self.path / "filler")


@pytest.fixture
def disk(tmp_path, folder, monkeypatch):
    (path := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=300m", "tmpfs", str(path)]
    probe = [*SmallDisk.ENTER, "-c", shlex.join(mount)]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("this machine does not let a user namespace mount a tmpfs")
    # Inside, the user is not root, and would look for the tools in another folder.
    monkeypatch.setenv("GVATLAS_CACHE", str(gvatlas.settings.cache()))
    server.program("postgres")
    made = SmallDisk(path, folder.path)
    assert made.run(*mount)[0] == 0
    yield made
    made.free()
    made.gvatlas("db", "stop")
    made.shell.communicate()


@pytest.mark.parametrize(
    ("spaces_kb", "fits"),
    [
        pytest.param([2000], False, id="load"),
        pytest.param([0, 20, 300, 2000, 8000, 30_000], True, id="and-fit", marks=pytest.mark.slow),
    ],
)
def test_a_full_disk_loses_nothing_and_a_job_with_room_recovers(disk, folder, spaces_kb, fits):
    def describe(version):
        folder.describe(
            folder.SHOTS, "replace = true", *[SMALL_MAP, BYM, f"seed = {version}"] * fits
        )

    describe(0)
    new = deliver(folder, 0, 100)
    assert disk.gvatlas("run") == (0, "")
    failures = 0
    for version, free_kb in enumerate(spaces_kb, 1):
        describe(version)
        old, new = new, deliver(folder, version, 60_000)
        disk.fill(free_kb)
        status, printed = disk.gvatlas("run")
        disk.free()
        failures += status != 0
        assert "Traceback" not in printed
        assert status == 0 or re.search(r"No space left|that disk has \d+ MB free", printed), (
            printed
        )
        url = disk.gvatlas("db", "url")[1].split()[-1]
        assert rows(SHOTS, url) in (old, new)

        status, printed = disk.gvatlas("run")
        assert (status, rows(SHOTS, url)) == (0, new), printed
        published = """
            SELECT run.status, count(geoid) FROM results.run
            LEFT JOIN results.tract_risk USING (run_id) GROUP BY run.run_id
        """
        latest = "SELECT seed FROM results.run JOIN results.latest_run USING (run_id)"
        assert set(rows(published, url)) <= {("failed", 0), ("succeeded", 100)}
        assert rows("SELECT FROM results.job WHERE status = 'running'", url) == []
        assert rows(latest, url) == [(version,)] * fits
    assert failures


def test_two_jobs_at_once_do_each_step_once(database, folder):
    folder.describe(folder.TRACTS, folder.SHOTS, folder.COUNT, SMALL_MAP, BYM)
    folder.drop(1)
    with stalled_at("core.load", folder) as first:
        second = folder.start("run", "--log", "text")
        assert "Waiting for another job" in second.stderr.readline()
    assert (first.wait(), second.wait()) == (0, 0)
    steps = rows("SELECT job_id, job_status, count(step) FROM results.job_history GROUP BY 1, 2")
    assert sorted(steps) == [(1, "succeeded", 5), (2, "succeeded", 0)]
    assert len(rows("SELECT FROM core.load")) == 3
    assert len(rows("SELECT FROM results.run")) == 1


def test_eight_readers_see_only_whole_states_during_reloads_and_refits(database, folder):
    versions, count = range(4), 4000
    totals = {count + version for version in versions}
    # Each query, with every answer that a whole state gives.
    questions = {
        SHOTS.replace("GROUP", "WHERE dataset = 'shots' GROUP"): [
            [(f"v{version}", count + version)] for version in versions
        ],
        "SELECT DISTINCT count(*) FROM core.shot WHERE dataset <> 'shots' GROUP BY dataset": [
            [],
            [(500,)],
        ],
        """SELECT count(*), sum(value) FROM core.tract_measure JOIN core.measure
           USING (dataset, measure) WHERE measure = 'count'""": [[(4, n)] for n in totals],
        """SELECT (SELECT sum(value) FROM core.tract_measure WHERE measure = 'count')
           = (SELECT round(1000 * sum(value)) FROM core.tract_measure WHERE measure = 'rate')""": [
            [(True,)]
        ],
        """SELECT (SELECT count(*) FROM results.tract_risk WHERE run_id = r.run_id),
                  (SELECT count(*) FROM results.tract_draw WHERE run_id = r.run_id)
           FROM results.latest_run AS r""": [[(100, 100)]],
        "SELECT count(*) FROM core.dataset_freshness WHERE loaded_at IS NULL": [[(0,)]],
    }

    def run(version):
        deliver(folder, version, count)
        folder.write(f"{version}.csv", "id,time,lon,lat", *folder.shots(version, 500))
        new = f'[[load]]\nkind = "shots"\nfiles = "{version}.csv"\nname = "new {version}"'
        steps = [folder.TRACTS, folder.SHOTS, "replace = true", folder.COUNT, folder.RATE]
        prune = "[prune]\nkeep = 1\nolder_than_days = 0"
        models = SMALL_MAP, f"seed = {version}", BYM
        folder.describe(*steps, *[new] * bool(version), *models, prune)
        gvatlas.run(folder.file)

    def read(number):
        seen = set()
        with connection.connect("analyst") as link:
            link.execute("SET lock_timeout = 1")  # a reader must never wait
            layers = link.execute(
                "SELECT viewname FROM pg_views WHERE schemaname = 'gis'"
            ).fetchall()
            while not finished.wait(0.03):
                for query, answers in questions.items():
                    answer = link.execute(query).fetchall()
                    assert answer in answers, query
                    seen.add((query, *answer))
                for (layer,) in layers[number::8]:
                    link.execute(f"SELECT * FROM gis.{layer} LIMIT 1")
        return seen

    run(0)
    finished = threading.Event()
    with ThreadPoolExecutor(8) as pool:
        readers = [pool.submit(read, number) for number in range(8)]
        try:
            for version in versions[1:]:
                run(version)
        finally:
            finished.set()
    for reader in readers:
        assert len(reader.result()) > len(questions)  # so it read while things changed
