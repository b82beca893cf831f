"""What Dagster loads: the project in $ANNOMAP_PROJECT, else in the current folder."""

import os
from pathlib import Path

from annomap_assets.orchestration.code_location import build_definitions

defs = build_definitions(Path(os.environ.get("ANNOMAP_PROJECT", ".")).resolve())
