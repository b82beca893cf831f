"""Writing spans, and reading back what they cover."""

import json

from annomap_tests.ingest.support import json_lines


def span(text, words, label="X", count=len):
    """`count` gives the length of a text in a tool's units."""
    before = text[: text.index(words)]
    return {"start": count(before), "end": count(before + words), "label": label}


def utf16(text):
    return len(text.encode("utf-16-le")) // 2


def votes(text, item="1", **answers):
    return json_lines(
        *({"item": item, "text": text, "annotator": who, "spans": each} for who, each in answers.items())
    )


def covered(result, table="annotations"):
    """Each annotator's marked words and labels, item after item."""
    found = {}
    for item, who, label, *_ in sorted(result.rows(table), key=lambda row: row[:2]):
        spans = json.loads(label)
        found.setdefault(who, []).append(
            [(result.texts[item][s["start"] : s["end"]], s["label"]) for s in spans]
        )
    return found
