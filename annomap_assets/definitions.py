"""What Dagster loads: the project in $ANNOMAP_PROJECT, else in the current folder."""

import gc
import os
from pathlib import Path

from annomap_assets.orchestration.code_location import build_definitions

gc.set_threshold(100_000)  # As the command does. Each run is a process of its own, which loads this.
defs = build_definitions(Path(os.environ.get("ANNOMAP_PROJECT", ".")).resolve())
