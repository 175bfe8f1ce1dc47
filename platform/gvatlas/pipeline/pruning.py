"""Deleting old runs, and old jobs from the history."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import psycopg

from gvatlas.api.project import Pruned, PruneOptions
from gvatlas.progress import log

if TYPE_CHECKING:
    from gvatlas.pipeline.project import Project

# A failed run is never among the kept. A child goes with its parent, by its foreign key.
_OLD_RUNS = """
    SELECT run_id FROM (
        SELECT *, rank() OVER (PARTITION BY model, name, status ORDER BY run_id DESC) AS recency
        FROM results.run WHERE parent_run_id IS NULL
    ) AS run
    WHERE (status = 'failed' OR status = 'succeeded' AND recency > %(keep)s)
        AND started_at < now() - %(older_than_days)s * interval '1 day'
        AND (%(any_name)s OR name = ANY (%(name)s::text[]))
        AND NOT EXISTS (
            SELECT FROM results.run AS spared WHERE spared.run_id = ANY (%(spare)s::bigint[])
                AND run.run_id IN (spared.run_id, spared.parent_run_id)
        )
    ORDER BY run_id
"""
_OLD_JOBS = """
    SELECT job_id FROM results.job AS old
    WHERE status <> 'running' AND started_at < now() - %(older_than_days)s * interval '1 day'
        AND job_id < (SELECT max(job_id) FROM results.job WHERE project = old.project)
        AND (project = %(project)s OR %(any_name)s)
"""


def prune(
    connection: psycopg.Connection, options: PruneOptions, project: str | None = None
) -> Pruned:
    """Delete in one transaction. Given a project, only its jobs and the runs that are named."""
    values = vars(options) | {
        "name": [*options.name],
        "spare": [*options.spare],
        "project": project,
        "any_name": not (project or options.name),
    }
    with connection.transaction():
        runs, jobs = (
            [key for (key,) in connection.execute(query.encode(), values)]
            for query in (_OLD_RUNS, _OLD_JOBS)
        )
        if not options.dry_run:
            connection.execute("DELETE FROM results.job WHERE job_id = ANY (%s)", [jobs])
            connection.execute("DELETE FROM results.run WHERE run_id = ANY (%s)", [runs])
    return Pruned(runs, len(jobs))


def prune_project(connection: psycopg.Connection, project: "Project") -> None:
    """Apply a [prune] table to the project's own runs, sparing any that it reads by number."""
    if not (options := project.prune):
        return
    own: Sequence[str] = [i.name for s in project.steps for i in s.makes if i.kind == "run"]
    read = [i.name for s in project.steps for i in s.reads if i.kind == "run"]
    spare = (*options.spare, *(int(name) for name in read if name.isdecimal()))
    options = replace(options, name=options.name or tuple(own), spare=spare)
    pruned = prune(connection, options, project.name)
    if pruned.runs or pruned.jobs:
        log.info("Deleted %s", pruned)
