"""The options of `annomap add` as keywords, in arguments and in messages."""

import difflib
import os
from collections.abc import Iterable, Iterator, KeysView, Mapping, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from annomap_assets.errors import AnnomapError
from annomap_assets.library.inputs import as_file, is_data
from annomap_assets.library.options import OPTIONS, Data, Many, scale_of
from annomap_assets.project.datasets import JOINT

_HINT = "In Python, an option is a keyword: --item-file FILE is item_file=FILE, and a switch such as --yes is yes=True."


def as_options(keywords: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """What the command would have parsed. Tables and arrays among the values become files in `folder`."""
    options = {}
    for keyword, value in keywords.items():
        if keyword not in OPTIONS:
            close = difflib.get_close_matches(keyword, OPTIONS, n=1)
            hint = f"Did you mean {close[0]}=?" if close else "They are the options of `annomap add`."
            raise AnnomapError(f"There is no keyword {keyword}=. {hint}")
        if value is not None:  # The command takes reviews as its paths.
            key = "reviews" if keyword == "reviewed" else OPTIONS[keyword].key
            options[key] = _parsed(keyword, value, folder)
    return options


def _parsed(keyword: str, value: Any, folder: Path) -> Any:
    option = OPTIONS[keyword]
    is_many = isinstance(option.form, Many) or keyword == "reviewed"
    if keyword == "map":
        if not isinstance(value, Mapping):
            raise AnnomapError('Give map= as a dictionary, such as map={"Y": "yes", "unsure": None}.')
        return {_label(old): _label(new) for old, new in value.items()}
    if keyword == "order" and isinstance(value, str):
        return scale_of(value)
    if option.hint is Data:
        several = value if is_many and isinstance(value, list | tuple) else [value]
        files = []
        for at, each in enumerate(several):
            stem = folder / f"{keyword}{at + 1 if at else ''}"
            files.append(as_file(each, stem, keyword) if is_data(each) else str(each))
        return tuple(files) if is_many else files[0]
    values = _plain_values(keyword, value)
    if keyword == "order":
        return list(map(_label, values))
    if keyword == "item":
        return JOINT.join(map(str, values))
    if is_many:
        return tuple(values if keyword.endswith("cut") else map(str, values))
    if len(values) != 1:
        raise AnnomapError(f"{keyword}= takes one value, but was given {len(values)}.")
    return str(values[0]) if option.hint is str or isinstance(values[0], os.PathLike) else values[0]


def _plain_values(keyword: str, value: Any) -> list[Any]:
    """One value or several, such as a frame's `columns`, in Python's own types."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Set) and not isinstance(value, KeysView):
        if keyword in ("order", "pair", "text", "annotator"):
            raise AnnomapError(f"The order of {keyword}= matters, and a set has none. Give a list.")
        value = sorted(value, key=str)
    values = list(value) if isinstance(value, Iterable) and is_data(value) else [value]
    if isinstance(value, Mapping) or hasattr(value, "columns") or any(map(is_data, values)):
        example = ', such as where="split=train"' if keyword == "where" else ""
        raise AnnomapError(
            f"{keyword}= takes words or numbers{example}, but was given a {type(value).__name__}."
        )
    return [each.item() if isinstance(each, np.generic) else each for each in values]


def _label(value: object) -> str:
    """As it is read from a table."""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def as_keywords(options: Mapping[str, Any]) -> str:
    keywords = {each.key: each.keyword for each in OPTIONS.values()}
    shown = {keywords[key]: value for key, value in options.items() if key in keywords}
    single = {
        key: value[0] if isinstance(value, list | tuple) and len(value) == 1 else value
        for key, value in shown.items()
    }
    return ", ".join(f"{keyword}={value!r}" for keyword, value in single.items())


def with_keyword_hint(message: str) -> str:
    """Messages name options as the command spells them."""
    return f"{message}\n{_HINT}" if "--" in message else message


@contextmanager
def naming_keywords() -> Iterator[None]:
    try:
        yield
    except AnnomapError as error:
        error.args = (with_keyword_hint(str(error).removesuffix(f"\n{_HINT}")),)
        raise
