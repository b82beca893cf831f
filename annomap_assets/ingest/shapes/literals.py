"""A list or object written out in a cell: as JSON, or as Python, NumPy or R prints it."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

_STRING = r""" '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" """
_TOKEN = re.compile(rf"""({_STRING} | [\w.+-]+ | [\]}}]) (\s+(?=['"\[{{\w-]))?""", re.VERBOSE)
_WRAPPER = re.compile(r"\b(?:UUID|array|np\.\w+)\(([^()]*?)(?:,\s*dtype=[^()]+)?\)")
_LONGEST_PYTHON = 100_000
EMPTY_SETS = ("[]", "{}", "()", "set()", "frozenset()", "character(0)")
# Python's sets and tuples, NumPy's arrays and R's vectors. Without quotes, (1, 2) may be a class.
_COLLECTION = re.compile(
    r"""(?:set|frozenset|array)\(([\[{].*[\]}])(?:,\s*dtype=.*)?\)|c?\(((?:['"]|np\.str_).*)\)""", re.DOTALL
)


def parse_literal(cell: str) -> Any:
    """None for a cell that is plain text. JSON's numbers stay as they were written."""
    if cell in EMPTY_SETS:
        return {} if cell == "{}" else []
    if cell.endswith(")") and (found := _COLLECTION.fullmatch(cell)):
        cell = found[1] or f"[{found[2]}]"
    if not cell.startswith(("[", "{")):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(cell, parse_int=str, parse_float=str, parse_constant=lambda _: None)
    if len(cell) < _LONGEST_PYTHON:
        failures = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
        with suppress(*failures), warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(_TOKEN.sub(_with_comma, _WRAPPER.sub(r"\1", cell)))
    return None


def _with_comma(token: re.Match[str]) -> str:
    """NumPy puts no commas between values, and Python would join two such strings into one."""
    return ("None" if token[1] == "nan" else token[1]) + ("," if token[2] else "")
