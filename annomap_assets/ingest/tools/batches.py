"""A language model's batch results: OpenAI's and those laid out alike, Anthropic's, Gemini's and Bedrock's."""

import json
from collections.abc import Iterator
from typing import Any

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.formats.json_records import JsonObject, JsonRecords
from annomap_assets.ingest.names import BATCH_ID, OUTPUT
from annomap_assets.ingest.sheet import Sheet

_IDS = ("custom_id", "key", "recordId")
_RESULTS = ("response", "result", "modelOutput")
# Where a result goes on, and where it ends in the answer. The first that is filled is followed.
_PARTS = (
    *(
        "body",
        "choices",
        "candidates",
        "outputs",
        "results",
        "generations",
        "output",
        "message",
        "tool_calls",
    ),
    *("function", "functionCall", "function_call", "toolUse", "content", "parts"),
    *("text", "outputText", "generation", "completion", "refusal"),
)
_ALTERNATIVES = ("choices", "candidates", "outputs", "results", "generations")
_ARGUMENTS = ("arguments", "args", "input")


def from_records(records: JsonRecords) -> Sheet | None:
    """A row for each request. One that failed has an empty answer."""
    if records.have("custom_id", "body") or records.have("custom_id", "params"):
        raise AnnomapError(
            f"{records.path.name} holds the requests of a batch, and no answers.\nGive the batch's output file."
        )
    keys = [key for key in _IDS if any(key in record and _is_result(record) for record in records.head)]
    if not keys:
        return None

    def rows_of(record: JsonObject) -> list[JsonObject]:
        result = next(filter(None, map(record.get, _RESULTS)), None)
        return [{BATCH_ID: record[keys[0]], OUTPUT: "\n".join(_answers(result))}]

    return records.table(rows_of, "a batch's")


def _is_result(record: JsonObject) -> bool:
    results = (each for each in map(record.get, _RESULTS) if isinstance(each, dict))
    return any(result.keys() & _PARTS for result in results)


def _answers(part: Any) -> Iterator[str]:
    """Its texts and the arguments of its tool calls, without its reasoning."""
    if isinstance(part, str):
        yield part
    elif isinstance(part, list):
        for each in part:
            yield from _answers(each)
    elif isinstance(part, dict) and not (
        part.get("thought") or part.get("type") in ("reasoning", "thinking")
    ):
        if "name" in part and (arguments := next(filter(None, map(part.get, _ARGUMENTS)), None)):
            yield arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        elif key := next(filter(part.get, _PARTS), None):
            yield from _answers(part[key][:1] if key in _ALTERNATIVES else part[key])
