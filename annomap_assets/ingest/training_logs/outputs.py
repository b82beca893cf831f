"""A model's outputs in an imported log: logits or probabilities, in a list or in a column per class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest import names
from annomap_assets.ingest.messages import quote, quote_all
from annomap_assets.ingest.sheet import Sheet

_LOGARITHMIC = ("logits", "logit", "logprobabilities", "logprobs", "logprob")
_LINEAR = ("probabilities", "probability", "probs", "prob", "proba", "p")
OWN_LABEL = ("gold", "goldlabel", "label")
SMALLEST = 1e-12
ROUNDING = 0.02


@dataclass(frozen=True)
class Scores:
    logits: NDArray[Any]  # rows by outputs
    is_indexed: bool = False
    """Whether the outputs have only numbers, and not the classes' names."""
    is_own_first: bool = False
    """Whether the two outputs are the row's own class and the other."""

    def log_probabilities(self, own: NDArray[Any], order: list[int]) -> NDArray[np.float32]:
        logits = self.logits[:, np.argsort(order)]
        if self.is_own_first:
            logits = np.where(own[:, None] == 0, logits, logits[:, ::-1])
        logs: NDArray[Any] = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        return np.asarray(np.maximum(logs, np.finfo(np.float32).min), np.float32)


def refuse_rows(sheet: Sheet, is_wrong: pl.Series | NDArray[Any], fault: str) -> None:
    sheet.refuse(pl.Series(is_wrong), f"{fault}.\nCorrect the log, or write it again.")


def scores_of(sheet: Sheet, labels: list[str]) -> Scores:
    for prefix in (*_LOGARITHMIC, *_LINEAR, ""):
        for suffixes in (labels, list(map(str, range(len(labels))))):
            columns = [sheet.find(prefix + suffix) for suffix in suffixes]
            if all(columns):
                values = np.column_stack([_numbers(sheet.rows[str(column)]) for column in columns])
                return Scores(_logits(sheet, values, prefix), is_indexed=suffixes is not labels)
    for column in names.named(sheet.columns, _LOGARITHMIC + _LINEAR):
        kind = names.name_key(column)
        if sheet.rows[column].str.contains("[", literal=True).any():
            return Scores(_logits(sheet, _lists(sheet, column, labels), kind), is_indexed=True)
        if kind in _LINEAR and len(labels) == 2 and names.named(sheet.columns, OWN_LABEL):
            own = _numbers(sheet.rows[column])
            return Scores(_logits(sheet, np.column_stack([own, 1 - own]), kind), is_own_first=True)
    raise AnnomapError(
        f"{sheet.name} does not give every class's probability. Its columns are {quote_all(sheet.columns)}.\n"
        f'It needs a list named "logits" or "probabilities", or a column per class such as {quote("p_" + labels[0])}.'
    )


def _numbers(cells: pl.Series) -> NDArray[Any]:
    return cells.str.strip_chars().str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()


def _lists(sheet: Sheet, column: str, labels: list[str]) -> NDArray[Any]:
    lists = sheet.rows[column].str.extract_all(r'[^\s,\[\]"]+')
    fault = f"{quote(column)} does not have one number for each of the classes {quote_all(labels, 12)}"
    refuse_rows(sheet, lists.list.len().fill_null(0) != len(labels), fault)
    return _numbers(lists.explode()).reshape(-1, len(labels))


def _logits(sheet: Sheet, values: NDArray[Any], kind: str) -> NDArray[Any]:
    refuse_rows(sheet, ~np.isfinite(values).all(axis=1), "an output is missing or is not a finite number")
    if kind in _LOGARITHMIC:
        return values
    is_off = (values < 0).any(axis=1) | (abs(values.sum(axis=1) - 1) > ROUNDING)
    refuse_rows(sheet, is_off, "the probabilities do not lie between 0 and 1 and add up to 1")
    logs: NDArray[Any] = np.log(np.maximum(values, SMALLEST))
    return logs
