"""The options of `annomap add` as keywords, in arguments and in messages."""

import difflib
import os
import re
from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict

import click
import numpy as np

from annomap_assets.cli.add import command
from annomap_assets.errors import AnnomapError
from annomap_assets.library.inputs import as_file, is_data
from annomap_assets.project.datasets import JOINT

Names: TypeAlias = str | Sequence[str]
Data: TypeAlias = Any
"""A polars, pandas or Arrow table, a Hugging Face dataset, or a path."""


class Options(TypedDict, total=False):
    """`annomap add --help` describes each."""

    item: Names
    text: Names
    annotator: Names
    label: Names
    question: Names
    all_questions: bool
    question_column: str
    tags: bool
    tag: Names
    interval: bool
    spans: bool
    pair: Sequence[str]
    count: Sequence[str]
    where: Names
    rows: Literal["items", "annotators"]
    no_header: bool
    annotator_from: Literal["file", "folder", "shared-name"]
    time: str
    round: str
    exclude: Names | int | Sequence[int]
    topic: str
    split: str
    target: Names
    attribute: Names
    item_file: Data
    annotator_file: Data
    embeddings: Data
    probabilities: Data
    encoder: str
    multilingual: bool
    map: Mapping[Any, Any]
    cut: float | Sequence[float]
    order: str | Sequence[str | float]
    present: str
    machine: Data
    confidence: Names
    gold: Data
    gold_cut: float | Sequence[float]
    trusted: Data
    corrected: Data
    reviewed: Data
    keep: Names
    sheet: Names
    encoding: Names
    held_out: float
    anonymize: bool
    yes: bool


OPTIONS = {each.opts[0].removeprefix("--").replace("-", "_"): each for each in command.params}
# annomap.toml names three of them otherwise.
_KEYWORD_OF = {str(option.name): keyword for keyword, option in OPTIONS.items()}


def as_options(keywords: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """What the command would have parsed. Tables and arrays among the values become files in `folder`."""
    options = {}
    for keyword, value in keywords.items():
        if keyword not in Options.__annotations__:
            close = difflib.get_close_matches(keyword, Options.__annotations__, n=1)
            hint = f"Did you mean {close[0]}=?" if close else "They are the options of `annomap add`."
            raise AnnomapError(f"There is no keyword {keyword}=. {hint}")
        if value is not None and keyword == "reviewed":  # The command takes these as its paths.
            options["reviews"] = _files(
                keyword, value if isinstance(value, list | tuple) else [value], folder
            )
        elif value is not None:
            options[str(OPTIONS[keyword].name)] = _parsed(keyword, value, folder)
    return options


def _parsed(keyword: str, value: Any, folder: Path) -> Any:
    option = OPTIONS[keyword]
    if keyword == "map":
        if not isinstance(value, Mapping):
            raise AnnomapError('Give map= as a dictionary, such as map={"Y": "yes", "unsure": None}.')
        return {_label(old): _label(new) for old, new in value.items()}
    if keyword == "order" and isinstance(value, str):
        try:
            return option.callback(None, option, value)  # type: ignore[misc, arg-type]
        except click.BadParameter as error:
            raise AnnomapError(f"order=: {error.message}") from None
    if Options.__annotations__[keyword] is Data:
        several = value if option.multiple and isinstance(value, list | tuple) else [value]
        files = _files(keyword, several, folder)
        return files if option.multiple else files[0]
    values = _plain_values(keyword, value)
    if keyword == "order":
        return list(map(_label, values))
    if keyword == "item":
        return JOINT.join(map(str, values))
    if option.multiple:
        return tuple(values if keyword.endswith("cut") else map(str, values))
    if len(values) != 1:
        raise AnnomapError(f"{keyword}= takes one value, but was given {len(values)}.")
    return str(values[0]) if option.type is click.STRING or isinstance(values[0], os.PathLike) else values[0]


def _files(keyword: str, several: Sequence[Any], folder: Path) -> tuple[str, ...]:
    return tuple(
        as_file(each, folder / f"{keyword}{at + 1 if at else ''}", keyword) if is_data(each) else str(each)
        for at, each in enumerate(several)
    )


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
    shown = {_KEYWORD_OF[name]: value for name, value in options.items() if name in _KEYWORD_OF}
    single = {
        key: value[0] if isinstance(value, list | tuple) and len(value) == 1 else value
        for key, value in shown.items()
    }
    return ", ".join(f"{keyword}={value!r}" for keyword, value in single.items())


def reworded(message: str) -> str:
    """With keywords for options. What is in quotes is the user's own, and stays."""

    def keyword(found: re.Match[str]) -> str:
        name = (found[1] or "").replace("-", "_")
        if name not in OPTIONS:
            return found[0]
        value = found[2] or ""
        if getattr(OPTIONS[name], "is_flag", False) and name != "reviewed":
            return f"{name}=True{value}"
        if name == "map" and "=" in value:
            old, new = value.strip(' "').rsplit("=", 1)
            return f"map={ {old: new or None} }"
        choices = getattr(OPTIONS[name].type, "choices", ())
        is_value = value.strip() in choices or re.fullmatch(
            r' ("[^"]*"|-?\d\S*|\S*[=,]\S+|[A-Z]{2,}\S*)', value
        )
        return f"{name}={_literal(value.strip())}" if is_value else f"{name}={value}"

    message = re.sub(
        r"`annomap add (--([a-z-]+)( [A-Z]+)?)`",
        lambda found: found[1] if found[2].replace("-", "_") in Options.__annotations__ else found[0],
        message,
    )
    message = re.sub(r"The options: datasets\.[^:\n]*?\.([a-z_]+)(\.\d+)?: ", r"\1=: ", message)
    message = re.sub(
        r"\b(votes|item_file|annotator_file|machine|gold|trusted|corrected|reviewed|embeddings|probabilities)(\d*)\.(parquet|npy)",
        r"`\1\2`",
        message,
    )
    return re.sub(
        r'"[^"\n]*"|`annomap [^`]*`|(?<![\w-])--([a-z][a-z-]+)( "[^"\n]*"| [^\s`]*[^\s`.,;])?',
        keyword,
        message,
    )


def _literal(value: str) -> str:
    return value if re.fullmatch(r'".*"|-?[\d.]*\d(?<!\.\.\d)', value) and ".." not in value else f'"{value}"'


@contextmanager
def naming_keywords() -> Iterator[None]:
    try:
        yield
    except AnnomapError as error:
        raise AnnomapError(reworded(str(error))) from None
