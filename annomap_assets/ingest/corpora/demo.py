"""The synthetic demo: reviews, a crowd and a machine labeller, with everything planted known.

Clear reviews are plainly positive or negative, and ambiguous ones mix praise with complaint.
Contested ones describe a loud party. Night owls, the larger camp, read those as positive, which
is taken as the truth; early birds read them as negative.
"""

import random
from dataclasses import asdict, dataclass

import polars as pl

from annomap_assets.ingest.corpora.demo_texts import TOPICS, write_review

MACHINE = "machine"
MACHINE_ACCURACY = 0.85
ATTRIBUTES = ("age_group", "region")
SMALL_GROUP = "islands"

OTHER_LABEL = {"positive": "negative", "negative": "positive"}
ITEM_COUNTS = {
    ("clear", "positive"): 280,
    ("clear", "negative"): 440,
    ("ambiguous", "positive"): 40,
    ("ambiguous", "negative"): 40,
    ("contested", "positive"): 200,
}
HUMAN_ACCURACY = {"clear": 0.95, "contested": 0.95, "ambiguous": 0.72}
# Role, camp, how many people, and their age groups in rotation.
CROWD = (
    ("reliable", "night_owls", 18, ("18-34", "18-34", "35-54")),
    ("reliable", "early_birds", 12, ("55+", "55+", "55+", "35-54")),
    ("random", None, 2, ("18-34", "55+")),
    ("constant", None, 2, ("35-54",)),
)


@dataclass(frozen=True)
class Demo:
    """The votes that a user would have, and the answers that they would not."""

    votes: pl.DataFrame  # item_id, text, topic, annotator_id, label, *ATTRIBUTES
    truth: pl.DataFrame  # item_id, text, topic, kind (clear, ambiguous, contested), label
    annotators: pl.DataFrame  # annotator_id, role, camp (null for spammers), *ATTRIBUTES


@dataclass(frozen=True)
class Item:
    item_id: str
    text: str
    topic: str
    kind: str
    label: str


@dataclass(frozen=True)
class Annotator:
    annotator_id: str
    role: str
    camp: str | None = None
    age_group: str | None = None
    region: str | None = None


def generate(seed: int = 0) -> Demo:
    """A thousand reviews, each with seven human votes and the machine's label."""
    rng = random.Random(seed)
    items, crowd = _items(rng), _crowd(rng)
    rows = [
        (item.item_id, annotator.annotator_id, _vote(rng, annotator, item))
        for item in items
        for annotator in _panel(rng, crowd)
    ]
    rows += _machine_labels(rng, items)
    truth = pl.DataFrame([asdict(item) for item in items])
    annotators = pl.DataFrame([asdict(one) for one in [*crowd, Annotator(MACHINE, "machine")]])
    votes = (
        pl.DataFrame(rows, schema=["item_id", "annotator_id", "label"], orient="row")
        .join(truth.select("item_id", "text", "topic"), on="item_id")
        .join(annotators, on="annotator_id")
        .select("item_id", "text", "topic", "annotator_id", "label", *ATTRIBUTES)
        .sort("item_id", "annotator_id")
    )
    return Demo(votes, truth, annotators)


def _items(rng: random.Random) -> list[Item]:
    plan = [planned for planned, count in ITEM_COUNTS.items() for _ in range(count)]
    rng.shuffle(plan)
    by_text: dict[str, Item] = {}
    for number, (kind, label) in enumerate(plan, start=1):
        topic = rng.choice(list(TOPICS))
        while len(by_text) < number:
            text = write_review(rng, topic, kind, label)
            by_text.setdefault(text, Item(f"review{number:04}", text, topic, kind, label))
    return list(by_text.values())


def _crowd(rng: random.Random) -> list[Annotator]:
    people = [
        (role, camp, ages[index % len(ages)]) for role, camp, count, ages in CROWD for index in range(count)
    ]
    # Shuffled, so that neither an id nor a region gives away a role or a camp.
    rng.shuffle(people)
    regions = [SMALL_GROUP] * 3 + ["north", "south"] * len(people)
    return [
        Annotator(f"annotator{index + 1:02}", *person, regions[index]) for index, person in enumerate(people)
    ]


def _panel(rng: random.Random, crowd: list[Annotator]) -> list[Annotator]:
    """Four night owls, two early birds, and either a spammer or a third early bird."""

    def draw(camp: str | None, count: int) -> list[Annotator]:
        return rng.sample([one for one in crowd if one.camp == camp], count)

    spammers = int(rng.random() < 0.6)
    return draw("night_owls", 4) + draw("early_birds", 3 - spammers) + draw(None, spammers)


def _vote(rng: random.Random, annotator: Annotator, item: Item) -> str:
    if annotator.role == "random":
        return rng.choice(list(OTHER_LABEL))
    if annotator.role == "constant":
        return "positive"
    dissents = item.kind == "contested" and annotator.camp == "early_birds"
    slips = rng.random() > HUMAN_ACCURACY[item.kind]
    return OTHER_LABEL[item.label] if dissents != slips else item.label


def _machine_labels(rng: random.Random, items: list[Item]) -> list[tuple[str, str, str]]:
    """Wrong on exactly the planted share of each class, on items drawn without regard to kind."""
    rows = []
    for label, other in OTHER_LABEL.items():
        ids = [item.item_id for item in items if item.label == label]
        wrong = set(rng.sample(ids, round(len(ids) * (1 - MACHINE_ACCURACY))))
        rows += [(item_id, MACHINE, other if item_id in wrong else label) for item_id in ids]
    return rows
