"""Reading one dataset: its files become sheets, their columns get roles, and its kind of question cleans those."""

from dataclasses import replace

from annomap_assets.ingest.cleaning.annotators import Pseudonyms
from annomap_assets.ingest.cleaning.context import Cleaning
from annomap_assets.ingest.cleaning.items import ItemIndex
from annomap_assets.ingest.cleaning.notes import Notes
from annomap_assets.ingest.corpora.download import Progress
from annomap_assets.ingest.detection.roles import Roles, detect_roles
from annomap_assets.ingest.paths import matching, side_patterns
from annomap_assets.ingest.reading import IngestedDataset, Sources
from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.folder import Project
from annomap_assets.project.studies import Member
from annomap_assets.questions import question_of
from annomap_assets.store.disk import file_state


def roles_of(sources: Sources, settings: DatasetSettings) -> Roles:
    return detect_roles(sources.sheets, sources.side(settings), settings, question_of(settings).reshaped)


def read(sources: Sources, settings: DatasetSettings) -> IngestedDataset:
    roles = roles_of(sources, settings)
    notes = Notes(roles.ignored)
    pseudonyms = Pseudonyms(sources.project.secret if settings.anonymize else None)
    job = Cleaning(roles, ItemIndex(roles, notes), notes, pseudonyms, sources.project.folder)
    return IngestedDataset(question_of(settings).cleaned(job), roles, notes)


def read_dataset(
    project: Project, settings: DatasetSettings, progress: Progress = lambda *_: None
) -> IngestedDataset:
    if isinstance(settings, Member):
        sources = study_sources(project, settings.study, progress)
        if settings == list(project.settings.members_of(settings.study).values())[-1]:
            project.open_study.clear()
        return read(sources, settings)
    sources = Sources(project, settings, progress)
    return read(sources, sources.settings)


def study_sources(project: Project, name: str, progress: Progress = lambda *_: None) -> Sources:
    study, members = project.settings.studies[name], project.settings.members_of(name).values()
    patterns = dict.fromkeys([*study.files, *(each for other in members for each in side_patterns(other))])
    key = repr(
        [study, [(path, file_state(path)) for each in patterns for path in matching(project.folder, each)]]
    )
    if key not in project.open_study:
        project.open_study.clear()
        # With no way back to its holder, it is freed as soon as that is.
        project.open_study[key] = Sources(replace(project, open_study={}), study, progress)
    sources: Sources = project.open_study[key]
    return sources
