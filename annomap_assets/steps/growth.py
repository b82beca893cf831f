"""Taking into annomap.toml the tags and questions that a study's files have gained."""

from collections.abc import Callable
from typing import Any

from annomap_assets.errors import AnnomapError
from annomap_assets.project.editing import editing
from annomap_assets.project.folder import Project


def take_in_new(project: Project, study: str, log: Callable[[str], None]) -> None:
    from annomap_assets.questions.finding import gained
    from annomap_assets.questions.reading import study_sources

    settings = project.settings.studies[study]
    follows_tags = any("seen_tags" in own for own in settings.questions.values())
    if not (settings.seen_questions or settings.seen_tags or follows_tags):
        return
    try:
        if not (changes := gained(study_sources(project, study))):
            return
        with editing(project.folder) as document:
            for (*tables, key), value in changes.items():
                table: Any = document
                for name in ("datasets", study, *tables):
                    table = table[name]
                table[key] = value
    except (AnnomapError, OSError):
        return  # Reading the study says what is wrong with its files, and what it leaves out.
    new = set(Project.load(project.folder).settings.datasets_in(study)) - project.settings.datasets.keys()
    if new:
        log(f"New in the files, and now in annomap.toml: {', '.join(sorted(new))}.")
