"""annomap worker"""

import os
import sys
from pathlib import Path

import click

from annomap_assets.errors import AnnomapError
from annomap_assets.orchestration.instance import DEFAULT_QUEUE, TRAINING_QUEUE
from annomap_assets.orchestration.services import environment
from annomap_assets.project.folder import Project

QUEUES = (DEFAULT_QUEUE, TRAINING_QUEUE)


@click.command("worker")
@click.option(
    "--queue", "queues", type=click.Choice(QUEUES), multiple=True, default=QUEUES, help="Both, if left out."
)
@click.option("--runs", type=click.IntRange(1), default=1, show_default=True, help="How many runs at a time.")
@click.pass_obj
def command(folder: Path, queues: tuple[str, ...], runs: int) -> None:
    """Start a worker, which takes runs from the cluster's queues until it is stopped."""
    project = Project.load(folder)
    if project.settings.cluster is None:
        raise AnnomapError("annomap.toml has no [cluster] table. Add one; docs/operations.md has the steps.")
    env = environment(project)
    # Through the environment, so that no password shows in the list of processes.
    env["CELERY_BROKER_URL"] = env["CELERY_RESULT_BACKEND"] = env[project.settings.cluster.broker_env]
    options = [
        f"--queues={','.join(queues)}",
        f"--concurrency={runs}",
        f"--hostname=annomap-{os.getpid()}@%h",
        "--max-tasks-per-child=1",  # A process that is used again would keep the old partitions.
        "--disable-prefetch",  # A run that a worker has reserved would be lost with it for an hour.
    ]
    os.execve(
        sys.executable, [sys.executable, "-m", "celery", "-A", "dagster_celery.app", "worker", *options], env
    )
