"""What every part of annomap.toml has in common."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict

MAX_NAME_LENGTH = 60


class Section(BaseModel):
    """A table of annomap.toml. A field's docstring is its entry in the settings reference."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def check_name(name: str) -> str:
    """Names become Dagster partition keys and file names, which rules these out."""
    if not name or name != name.strip() or len(name.encode()) > MAX_NAME_LENGTH:
        raise ValueError(f"a name needs 1 to {MAX_NAME_LENGTH} bytes, with no space at either end")
    if re.search(r"[|,\[\]/\\]|\.\.\.|^\.", name) or not name.isprintable():
        raise ValueError("a name cannot start with a dot, or hold | , [ ] / \\ ... or a control character")
    return name


Name = Annotated[str, AfterValidator(check_name)]
