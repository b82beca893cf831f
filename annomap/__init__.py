"""annomap from Python: a table of votes in, tables out. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING

from annomap_assets.library.collector import collecting_rarely

if TYPE_CHECKING:
    from annomap_assets.errors import AnnomapError
    from annomap_assets.library.analysis import analyze, open
    from annomap_assets.library.result import Result
    from annomap_assets.orchestration.user_assets import dagster_assets
    from annomap_assets.training.callback import DataMapCallback

__all__ = ["AnnomapError", "DataMapCallback", "Result", "analyze", "dagster_assets", "open"]

# Each is imported on first use, since two of them load torch or Dagster.
_HOMES = {
    "AnnomapError": "errors",
    "DataMapCallback": "training.callback",
    "Result": "library.result",
    "analyze": "library.analysis",
    "dagster_assets": "orchestration.user_assets",
    "open": "library.analysis",
}

if not TYPE_CHECKING:  # A type checker would accept any name.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'annomap' has no attribute {name!r}")
        with collecting_rarely():
            return getattr(import_module(f"annomap_assets.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
