"""Taking out of a project what it should no longer hold: a removed dataset's texts, and an anonymized one's names."""

import shutil
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import polars as pl

from annomap_assets.project.atomic import replacing, write_text
from annomap_assets.project.folder import Project
from annomap_assets.project.layout import DATABASE
from annomap_assets.project.pseudonyms import pseudonym
from annomap_assets.report import paths
from annomap_assets.steps.training_sets import parts_of_text
from annomap_assets.store.catalog import Catalog, StoredFile, folder_of
from annomap_assets.store.files import Store
from annomap_assets.store.frames import scan_table
from annomap_assets.store.schema import Partition, Scope
from annomap_assets.store.snapshots import Snapshot, Snapshots
from annomap_assets.store.tables.report import REPORT
from annomap_assets.store.tables.studies import QUESTIONS
from annomap_assets.store.tables.votes import ANNOTATIONS, ITEMS
from annomap_assets.training.inputs import Text

_IS_PSEUDONYM = pl.col("annotator_id").str.contains(r"^a-[0-9a-f]{12}$")


def names_people(rows: pl.LazyFrame) -> bool:
    return "annotator_id" in rows.collect_schema() and rows.select((~_IS_PSEUDONYM).any()).collect().item()


def note_names_to_erase(project: Project, dataset: str) -> None:
    """For a dataset that was stored with names before it was anonymized. The next publication acts on it."""
    write_text(project.hidden / "to-erase" / dataset, "")


def ui_records_to_erase(project: Project) -> Path:
    """A folder with a file for each dataset whose rows Dagster's previews may still show."""
    return project.hidden / "dagster" / "to-erase"


def erase_names(project: Project) -> None:
    store = Store(project.folder)
    for note in (project.hidden / "to-erase").glob("*"):
        partition, study = Partition(note.name), project.settings.names_of(note.name)[0]
        with store.lock("files"):
            catalog = store.catalog(is_locked=True)
            if (votes := catalog.get(ANNOTATIONS, partition)) and names_people(_rows(votes)):
                continue
            own = (each for each in catalog.files.values() if each.partition.dataset == note.name)
            stale = [each for each in own if not catalog.is_current(each)]
            if any(each.table is REPORT for each in stale):
                _remove([*_pages(project, catalog, note.name), *_named_pages(project, study)])
            # A model that never saw an annotator is current again once the majority labels are.
            _remove(e.path for e in stale if e.table.scope is not Scope.MODEL or names_people(_rows(e)))
            _erase_what_is_shared(project, catalog, [note.name])
        shutil.rmtree(project.hidden / "attempts" / folder_of(partition), ignore_errors=True)
        with store.lock("pseudonyms"):
            _erase_from_register(project, _register(project, study))
        note.unlink()


def _erase_from_register(project: Project, path: Path) -> None:
    """One that release 0.1 wrote holds names, until its study's annotators are next numbered."""
    if path.exists() and names_people((rows := pl.read_parquet(path.read_bytes())).lazy()):
        named = rows.filter(~_IS_PSEUDONYM)["annotator_id"]
        keyed = pl.col("annotator_id").replace({each: pseudonym(project.secret(), each) for each in named})
        with replacing(path) as partial:
            rows.with_columns(keyed).write_parquet(partial)


def erase_texts(project: Project, catalog: Catalog, removed: Collection[str]) -> None:
    """All but the datasets' own tables, which this reads. The caller holds the lock on the files."""
    from annomap_assets.training.cache import forget

    kept = set(_texts(catalog, project.settings.datasets))
    # A cache that is shared holds other projects' texts too. The project's own may hold earlier versions of these.
    gone = None if project.cache.is_relative_to(project.hidden) else _texts(catalog, removed)
    forget(project.cache / "encoders", gone, kept)
    for dataset in removed:
        _remove(_pages(project, catalog, dataset))
        about = catalog.get(QUESTIONS, Partition(dataset))
        names = {dataset, *(_rows(about).collect()["study"] if about else ())}
        for name in names.difference(project.settings.names):
            mirrored = project.hidden / "label-studio" / f"{name}.json"
            _remove([*_named_pages(project, name), _register(project, name), mirrored])
    drawn_on = (f"{folder_of(Partition(name))}/" for name in removed)
    _erase_what_is_shared(project, catalog, removed, tuple(drawn_on))


def _erase_what_is_shared(
    project: Project, catalog: Catalog, datasets: Iterable[str], removed_keys: tuple[str, ...] = ()
) -> None:
    """The tables that gather datasets, and the databases, in which a deleted row's bytes live on."""
    for file in catalog.files.values():
        draws_on_them = any(key.startswith(removed_keys) for key in file.record.provenance.recipe.inputs)
        if file.table.scope is Scope.PROJECT and (draws_on_them or not catalog.is_current(file)):
            file.path.unlink(missing_ok=True)
    for database in Snapshots(project.folder).root.glob(f"[0-9]*/{DATABASE}"):
        if Snapshot(database.parent).contents():  # One that a user has written to is theirs.
            shutil.rmtree(database.parent)
    if ui_records_to_erase(project).parent.exists():
        for dataset in datasets:
            write_text(ui_records_to_erase(project) / dataset, "")


def _named_pages(project: Project, name: str) -> list[Path]:
    return [paths.page_path(project.reports, name), *paths.copies(project.reports, name)]


def _pages(project: Project, catalog: Catalog, dataset: str) -> Iterator[Path]:
    yield from _named_pages(project, dataset)
    if made := catalog.get(REPORT, Partition(dataset)):
        yield from (project.folder / path for path in _rows(made).collect()["path"])


def _texts(catalog: Catalog, datasets: Iterable[str]) -> Iterator[Text]:
    """In each form that an encoder is given them."""
    for file in filter(None, (catalog.get(ITEMS, Partition(name)) for name in datasets)):
        texts = _rows(file).select("text", "second_text_start").drop_nulls("text").collect()
        for text, start in texts.rows():
            yield from (text, parts_of_text(text, start))


def _register(project: Project, study: str) -> Path:
    return project.hidden / "pseudonyms" / f"{study}.parquet"


def _rows(file: StoredFile) -> pl.LazyFrame:
    return scan_table(file.table, [file.path])


def _remove(files: Iterable[Path]) -> None:
    for path in files:
        path.unlink(missing_ok=True)
