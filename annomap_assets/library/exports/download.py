"""The finished dataset as the review page hands it over."""

import io
import tempfile
import zipfile
from pathlib import Path

from annomap_assets.library.building import Update
from annomap_assets.library.exports.kinds import export
from annomap_assets.project.folder import Project
from annomap_assets.store.files import Store
from annomap_assets.store.schema import Partition
from annomap_assets.store.tables.consensus import REVIEW_QUEUE
from annomap_assets.store.tables.report import FINDINGS, REPORT
from annomap_assets.store.tables.studies import STUDY_REPORTS


def download(folder: Path, name: str, update: Update, suffix: str) -> tuple[str, bytes]:
    """The card, or the dataset. A study's questions come as one archive."""
    project = Project.load(folder)
    first = Partition(project.settings.datasets_in(name)[0])
    pages = [REPORT, FINDINGS, STUDY_REPORTS] if Store(folder).path(REPORT, first).exists() else []
    update(project, [REVIEW_QUEUE, *pages], name, trains=False)
    questions = dict.fromkeys(each.question_name for each in project.settings.members_of(name).values())
    what, names = ("dataset-card", [name]) if suffix == "md" else ("training-set", [*questions] or [name])
    with tempfile.TemporaryDirectory(prefix="annomap-") as scratch:
        paths = [Path(scratch, f"{each}.{suffix}") for each in names]
        for each, path in zip(names, paths, strict=True):
            export(project, what, path, update=update, dataset=each)
        if len(paths) == 1:
            return paths[0].name, paths[0].read_bytes()
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for path in paths:
                archive.write(path, path.name)
        return f"{name}.zip", packed.getvalue()
