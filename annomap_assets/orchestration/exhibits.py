"""The charts and the links to reports that the UI shows with an asset."""

from pathlib import Path
from urllib.parse import quote

from annomap_assets.engine.state import ProjectState
from annomap_assets.engine.task import short_hash
from annomap_assets.project.atomic import write_text
from annomap_assets.project.folder import Project
from annomap_assets.store.record import Exhibit
from annomap_assets.store.schema import Partition, Table
from annomap_assets.store.tables.report import OVERVIEW, REPORT

LOOPBACK = "127.0.0.1"


def exhibits_of(state: ProjectState, table: Table, partition: Partition) -> list[Exhibit]:
    """None while the report is out of date, since its charts would show old rows."""
    pages = state.catalog.current(REPORT if partition.dataset else OVERVIEW, [Partition(partition.dataset)])
    return [
        each
        for page in pages
        for each in page.record.provenance.exhibits
        if (each.table, each.partition) == (table.name, partition)
        and (state.project.folder / each.path).exists()
    ]


def report_url(project: Project, page: str = "") -> str:
    """On the port that `annomap ui` last served the reports on."""
    noted = _port_file(project)
    port = noted.read_text(encoding="utf-8") if noted.exists() else project.settings.ui.port + 1
    return f"http://{LOOPBACK}:{port}/{quote(page)}?{project_query(project)}"


def project_query(project: Project) -> str:
    """Ends each link, so that another project on the same port does not answer it with its own report."""
    return f"project={short_hash(str(project.folder))[:8]}"


def note_reports_port(project: Project, port: int) -> None:
    write_text(_port_file(project), str(port))


def _port_file(project: Project) -> Path:
    return project.hidden / "dagster" / "reports-port"
