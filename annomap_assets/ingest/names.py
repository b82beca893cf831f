"""The column names that need no option. Each list starts with the most certain."""

import re
import unicodedata
from collections.abc import Iterable, Sequence


def name_key(name: str) -> str:
    """`Item ID`, `item_id` and `itemId` are one name."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def _with_ids(*nouns: str) -> tuple[str, ...]:
    return tuple(noun + ending for noun in nouns for ending in ("id", "", "name"))


_THINGS = (
    "task example instance sample doc document text sentence comment post tweet review message "
    "record article paper study pair hit inner custom"
)
ITEM = ("itemid", *(f"{thing}id" for thing in _THINGS.split()), "item", "guid", "uid", "id", "idx", "task")
ANNOTATOR = _with_ids(
    *("annotator", "worker", "rater", "coder", "labeler", "labeller", "judge", "turk", "screener"),
    *("reviewer", "performer", "participant", "user"),
)
LABEL = (
    *("label", "labels", "annotation", "annotations", "vote", "rating", "judgment", "judgement", "decision"),
    *("answer", "class", "category", "code", "choice", "sentiment", "score", "response"),
)
SPAN_START, SPAN_END = ("start", "startchar", "startoffset"), ("end", "endchar", "endoffset")
WINNER = ("winner", "preferred", "preference")
PREDICTION = ("prediction", "predicted", "predictedlabel", "pred", "output", "completion", "generation")
TEXT = ("text", "sentence", "tweet", "post", "review", "utterance", "content", "body", "document", "abstract")
TEXT_PAIRS = (
    *(("premise", "hypothesis"), ("sentence1", "sentence2"), ("text1", "text2"), ("texta", "textb")),
    *(("question1", "question2"), ("text", "textpair"), ("prompt", "response"), ("context", "response")),
    ("title", "abstract"),
)
TIME = ("updatedat", "timestamp", "submittedat", "annotatedat", "createdat", "datetime", "date", "time")
TOPIC = ("topic",)
BATCH_ID, OUTPUT = "custom_id", "machine_label"  # the columns that a model's batch file is read into
ANSWER_KEYS = (
    "choices",
    "rating",
    "number",
    "taxonomy",
    "selected",
)  # where Label Studio's objects hold a label
QUESTION = (
    "question",
    "criterion",
    "criteria",
    "aspect",
    "dimension",
    "metric",
    "attribute",
    "facet",
    "rubric",
)

KNOWN = frozenset((*ITEM, *ANNOTATOR, *LABEL, *TEXT, *TIME, *TOPIC, "reviewedlabel"))
_PERSON = re.compile(r"(annotator|worker|rater|coder|labell?er|judge|expert)\w{0,20}|ann\d+|[^@]+@[^@]+\.\w+")
# Claude, Gemma and Bert are also people, so those need a version or a model's name after them.
_MACHINE = re.compile(
    r"(?<![a-z])((chat)?gpt|llms?(?![a-z])|llama|gemini|mi[sx]tral|qwen|deepseek|openai|anthropic|deberta|distilbert"
    r"|(claude|gemma|phi|grok|bert|roberta)[ _-]?(\d|opus|sonnet|haiku|base|large)|o[134][ _-](mini|pro|preview)"
    r"|(model|machine|classifier|prediction|predicted)(?![a-z]))|^ai([ _-]|$)"
)


def named(columns: Iterable[str], keys: Sequence[str]) -> list[str]:
    """The columns that have one of these names, after any prefix such as `INPUT:`, in the order of `keys`."""
    found = {column: name_key(re.split(r"[.:]", column)[-1]) for column in columns}
    return sorted((column for column in found if found[column] in keys), key=lambda c: keys.index(found[c]))


def unknown(columns: Iterable[str]) -> list[str]:
    """Those whose names say nothing of what they are for."""
    return [column for column in columns if name_key(column) not in KNOWN]


def is_person(name: str) -> bool:
    """Whether an id reads as an annotator's, as `rater_3` and an email address do."""
    return bool(_PERSON.fullmatch(name_key(name)))


def is_machine(name: str) -> bool:
    """Whether a column, a file or an annotator is named as a model is."""
    return "@" not in name and bool(_MACHINE.search(name.lower()))


def is_sentence(text: str) -> bool:
    return bool(re.search(r"\S+\s+\S+\s+\S|[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{6}", text))
