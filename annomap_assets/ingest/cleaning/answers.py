"""The answer in what a language model wrote: after its reasoning, in JSON, or in a sentence."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from annomap_assets.ingest import names
from annomap_assets.ingest.shapes.literals import parse_literal
from annomap_assets.ingest.spelling import number, plain_key, without_reasoning

IsLabel = Callable[[str], bool]

_NAMED = (
    *(
        "answer",
        "label",
        "labels",
        "class",
        "classification",
        "category",
        "verdict",
        "decision",
        "prediction",
    ),
    *("rating", "score", "sentiment", "winner", "tags"),
)
_ENCLOSED = re.compile(
    r"<(?P<tag>\w+)>(?P<tagged>[^<]*)</(?P=tag)>|\\boxed\{(?:\\text\w*\{)?(?P<boxed>[^{}]*)\}|\[\[(?P<judged>[^][]+)\]\]"
)
_ANNOUNCED = re.compile(
    rf"(?i)\b(?:(?P<final>final |overall )?(?:{'|'.join(_NAMED)})|(?P<overall>overall))\b[*_\"' ]*"
    r"(?:[:=：]|is:|(?P<passing>is)\b)[*_ ]*\s*(?=(?P<rest>.+))"
)
_AFTERWORD = re.compile(r"[.,;:!](?=[*_\"' ]|$)| [-–—(]|—| (?:because|since|as) |\s*/\s*\d+| out of \d+")
_CONCLUDING = re.compile(
    r"(?i)\b(?:is|as|be|seems|say|choose|pick|go with|it's|it|this|therefore|overall)\s+"
    r"(?:(?:an?|clearly|overall|therefore)\s+)*"
)
_HEDGED = re.compile(
    r"(?i)n['’]t\b|\b(not|no|never|neither|nor|cannot|unable|hard|whether|if|unless|although|though|while|despite|either|or)\b"
    r"|\b(some|others|one) (would|may|might|could)\b"
)
_REFUSED = re.compile(
    r"(?i)\b(sorry|I (can['’]?t|cannot|won['’]t|am unable|am not able)|I['’]m (unable|not able))\b"
)
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
_LONGEST_LABEL = 500


def answer_in(cell: str, is_label: IsLabel, questions: Sequence[str] = ()) -> str:
    """What is left for the reader of labels. A mere mention of a class is no answer, and nothing is guessed."""
    if is_label(cell):
        return cell
    text = without_reasoning(cell)
    if is_label(text):
        return text
    if (field := _of_json(text, is_label, questions)) is not None:
        return field
    return next(filter(is_label, map(str.strip, _candidates(text, is_label))), text)


def _of_json(text: str, is_label: IsLabel, questions: Sequence[str]) -> str | None:
    """The last object's field that is named as an answer, or else its only one that is a class."""
    objects = [parse_literal(text)]
    end = 0
    for start in (found.start() for found in re.finditer(r'\{\s*"', text)):
        if start >= end:
            try:
                found, end = _JSON.raw_decode(text, start)
            except (ValueError, RecursionError):
                continue
            objects.append(found)
    for each in reversed(objects):
        fields = dict(_fields(each)) if isinstance(each, dict) else {}
        usual = (
            *map(names.name_key, questions),
            "finalanswer",
            "finallabel",
            *_NAMED,
            *names.LABEL,
        )
        named = [fields[key] for key in names.named(fields, usual)]
        own = [value for key, value in fields.items() if not re.search("(?i)confiden|prob|id$", key)]
        if found := list(filter(is_label, named))[:1] or named[:1] or list(set(filter(is_label, own))):
            return found[0] if len(found) == 1 else None
        if each is objects[0] and len(own) == 1:  # It is no class, but --map can make it one.
            return own[0]
    return None


def _fields(record: dict[Any, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        elif value is not None:
            yield (
                f"{prefix}{key}",
                value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=list),
            )


def _candidates(text: str, is_label: IsLabel) -> Iterator[str]:
    """The places where an answer is put, the surest first. Of several alike, the last is the model's final word."""
    for found in reversed(list(_ENCLOSED.finditer(text))):
        if not re.search("(?i)confiden|prob", found["tag"] or ""):
            yield "tie" if found["judged"] == "C" and not is_label("C") else found[str(found.lastgroup)]
    announced = [
        each
        for each in _ANNOUNCED.finditer(text)
        if not re.search(r"(?i)confidence\W*$", text[: each.start()][-20:])
    ]
    stated: list[str] = []
    in_passing: list[str] = []  # An explanation may well say what the label is of some other text.
    for found in sorted(announced, key=lambda each: (not (each["final"] or each["overall"]), -each.start())):
        if not _HEDGED.search(re.split(r"[.!?,\n]", text[: found.start()][-100:])[-1]):
            (in_passing if found["passing"] and not found["final"] else stated).append(found["rest"])
    lines = [line.strip(" \t#>") for line in text.splitlines() if line.strip()] or [""]
    yield from (each for rest in stated for each in _openings(rest, is_label))
    if len({_key(line) for line in lines if is_label(line)}) < 3:  # More are a list of the choices.
        yield from (lines[-1], lines[0])
    yield from (each for rest in in_passing for each in _openings(rest, is_label))
    if _REFUSED.search(text):
        return
    # "1. First" starts a list of steps, and "Positive: …" then "Negative: …" weighs both.
    leading = [next(filter(is_label, _openings(line, is_label)), None) for line in lines]
    if leading[0] and len(set(leading) - {None}) == 1 and not re.match(r"\W*\d+[.)] ", lines[0]):
        yield leading[0]
    clause = re.split(r"[.!?;,:]\s+|\s(?:but|so)\s", lines[-1])[-1]
    for found in _CONCLUDING.finditer(clause):
        if not _HEDGED.search(clause[: found.end()]):
            rest = clause[found.end() :]
            yield from (rest, re.sub(r"(\s*/\s*| out of )\d+\W*$", "", rest))


def _key(label: str) -> str:
    return plain_key(label.strip("*_ "))


def _openings(line: str, is_label: IsLabel) -> Iterator[str]:
    """The line, and each start of it that an explanation may follow, the longest first."""
    ends = [found.start() for found in _AFTERWORD.finditer(line[:_LONGEST_LABEL])]
    for end in (len(line), *reversed(ends)):
        opening, rest = line[:end].strip("*_ "), line[end:_LONGEST_LABEL]
        # "Positive: 10%, negative: 85%" and "3 - 4" name a rival, unlike "4, confidence: 5".
        pieces = (each.strip() for each in re.findall(r"(?:,|[.;] | [-–—] )([^,;:.]+)(?!\.?\d)", rest))
        rivals = {_key(each) for each in pieces if is_label(each)} - {_key(opening)}
        is_number = number(opening) is not None
        if not re.match(r"(?i),? (or|and) ", rest) and all(
            (number(r) is not None) != is_number for r in rivals
        ):
            yield opening
