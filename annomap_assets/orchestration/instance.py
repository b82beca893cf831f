"""The project's own Dagster instance."""

import atexit
import glob
import os
import shutil
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dagster as dg
import yaml

from annomap_assets.errors import AnnomapError
from annomap_assets.project.atomic import write_text
from annomap_assets.project.folder import Project
from annomap_assets.project.operations import ClusterSettings
from annomap_assets.store.files import Store

DEFAULT_QUEUE, TRAINING_QUEUE = "analysis", "training"
ONE_RUN_PER_PARTITION = {
    "tag_concurrency_limits": [
        {"key": "dagster/partition", "value": {"applyLimitPerUniqueValue": True}, "limit": 1}
    ]
}


def dagster_home(project: Project) -> Path:
    """Writes the instance's settings, which follow from annomap.toml."""
    home = project.hidden / "dagster"
    text = "# Written by annomap from annomap.toml. Changes here are lost.\n"
    text += yaml.safe_dump(_config(project))
    path = home / "dagster.yaml"
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        write_text(path, text)
    return home if glob.escape(str(home)) == str(home) else _plain_link_to(home)


@cache
def _plain_link_to(home: Path) -> Path:
    """Dagster takes its settings' path for a pattern. Finding none, it would turn its telemetry on."""
    folder = Path(tempfile.mkdtemp(prefix="annomap-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    (folder / "dagster").symlink_to(home)
    return folder / "dagster"


def open_instance(project: Project) -> dg.DagsterInstance:
    # Two processes that both find no tables would both create them.
    with Store(project.folder).lock("instance"):
        instance = dg.DagsterInstance.local_temp(str(dagster_home(project)))  # It lasts, despite the name.
        instance.get_run_records(limit=1)
    return instance


def _config(project: Project) -> dict[str, Any]:
    config: dict[str, Any] = {
        "telemetry": {"enabled": False},
        "nux": {"enabled": False},  # Dagster's sign-up dialog
        # Steps speak through the event log. Capturing their output as well would hide the terminal from them.
        "compute_logs": {
            "module": "dagster.core.storage.noop_compute_log_manager",
            "class": "NoOpComputeLogManager",
        },
        # Keeps a line for each event off the terminal. The UI still has them all.
        "python_logs": {"python_log_level": "INFO"},
        "run_queue": {"dequeue_interval_seconds": 1},
        # Slots are counted by run: a slot taken by a step would leak when its process is killed.
        "concurrency": {
            "pools": {"granularity": "run", "default_limit": 1},
            "runs": {"max_concurrent_runs": 3, **ONE_RUN_PER_PARTITION},
        },
        "run_monitoring": {"enabled": True, "start_timeout_seconds": 600},
        "retention": {"sensor": {"purge_after_days": {"skipped": 1, "failure": 30, "success": 90}}},
    }
    return config | (_cluster_config(project.settings.cluster) if project.settings.cluster else {})


def _cluster_config(cluster: ClusterSettings) -> dict[str, Any]:
    if not (find_spec("dagster_celery") and find_spec("dagster_postgres")):
        raise AnnomapError(
            "annomap.toml has a [cluster] table, but the cluster extra is not installed.\n"
            'Install it with `pip install ".[cluster]"` in the annomap folder.'
        )
    for variable in (cluster.broker_env, cluster.postgres_env):
        if not os.environ.get(variable):
            raise AnnomapError(
                f"annomap.toml has a [cluster] table, but ${variable} is not set.\n"
                "Set it to the server's URL, or remove the table to run on this machine alone."
            )
    broker = {"env": cluster.broker_env}
    return {
        "storage": {"postgres": {"postgres_url": {"env": cluster.postgres_env}}},
        "concurrency": {
            "runs": {"max_concurrent_runs": -1, **ONE_RUN_PER_PARTITION}
        },  # The workers limit them.
        "run_monitoring": {"enabled": True, "start_timeout_seconds": 24 * 3600},  # It may wait for a worker.
        "run_launcher": {
            "module": "annomap_assets.orchestration.launcher",
            "class": "QueueingLauncher",
            "config": {"broker": broker, "backend": broker, "default_queue": DEFAULT_QUEUE},
        },
    }
