"""The pipeline: what each table reads, and which function or SQL makes it."""

import importlib
import pkgutil
from functools import cache

from annomap_assets.engine.pipeline import Pipeline
from annomap_assets.engine.state import ProjectState
from annomap_assets.engine.step import Step
from annomap_assets.project.folder import Project


@cache
def pipeline() -> Pipeline:
    """Every step in this folder. A module added here is found by itself."""
    modules = (importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return Pipeline(value for module in modules for value in vars(module).values() if isinstance(value, Step))


def state_of(project: Project) -> ProjectState:
    return ProjectState(project, pipeline())
