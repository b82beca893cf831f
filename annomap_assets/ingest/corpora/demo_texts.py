"""The phrases from which the demo's synthetic reviews are put together."""

import random
from dataclasses import dataclass


@dataclass(frozen=True)
class Vocabulary:
    """What the reviews of one topic talk about. Phrases are separated by a bar."""

    openers: str
    subjects: str
    praise: str
    complaints: str
    places: str


TOPICS = {
    "restaurants": Vocabulary(
        openers="We came for lunch.|Dinner for four.|I tried the set menu.|Sunday brunch here."
        "|We booked a window table.|A quick bite after work.|Our first meal in town."
        "|I ordered the special.|We stopped for coffee.|A birthday supper.",
        subjects="the soup|the pasta|the dessert|the bread|the curry|the salad|the pizza"
        "|the grilled fish|the apple pie|the risotto|the noodle bowl|the omelette",
        praise="delicious|wonderfully fresh|perfectly cooked|full of flavour|excellent"
        "|superb|a real treat|beautifully served",
        complaints="bland|cold and stale|badly burnt|far too salty|terrible|soggy|a real letdown|awful",
        places="the dining room|the terrace|the bar|the cafe|the courtyard",
    ),
    "hotels": Vocabulary(
        openers="We stayed two nights.|A week by the sea.|I was here for a conference."
        "|One night before a flight.|Our family holiday.|We checked in on Friday."
        "|A weekend in the old town.|I booked a single.|Our second stay.|A stop on our road trip.",
        subjects="the room|the bed|the bathroom|the pool|the lobby|the balcony|the shower"
        "|the garden|the suite|the gym|the sauna|the reading room",
        praise="spotless|wonderfully comfortable|bright and spacious|lovely|excellent"
        "|superb|a real treat|beautifully kept",
        complaints="dirty|damp and cramped|badly worn|broken|terrible|smelly|a real letdown|awful",
        places="the rooftop|the pool deck|the lounge|the whole hotel|the beach club",
    ),
}

ENDINGS = {
    "positive": "Highly recommended.|We will be back.|Worth every penny.|Five stars from me."
    "|I loved it.|The staff were so kind.|Thank you all!||",
    "negative": "Never again.|We will not be back.|A waste of money.|One star from me."
    "|I was disappointed.|Nobody came to help.|Best avoided.||",
}
SHRUGS = "Hard to say.|Mixed feelings.|It was so-so overall.|I cannot decide.|Average, I suppose."
PARTIES = (
    "a loud party|loud music and dancing|a loud live band|a loud karaoke party"
    "|a party with a loud DJ|loud party crowds"
)
HOURS = "all night|until two in the morning|past midnight|till dawn|late into the night"


def write_review(rng: random.Random, topic: str, kind: str, label: str) -> str:
    """One review: plainly `label` if clear, mixed if ambiguous, about a party if contested."""

    def pick(phrases: str) -> str:
        return rng.choice(phrases.split("|"))

    words = TOPICS[topic]
    leaning, opposite = words.praise, words.complaints
    if label == "negative":
        leaning, opposite = opposite, leaning
    subject, other = rng.sample(words.subjects.split("|"), 2)
    if kind == "contested":
        body, ending = f"{pick(words.places)} had {pick(PARTIES)} {pick(HOURS)}", ""
    elif kind == "ambiguous":
        body = f"{other} was {pick(opposite)}, but {subject} was {pick(leaning)}"
        ending = pick(SHRUGS)
    else:
        also = f" and {other} was {pick(leaning)}" if rng.random() < 0.4 else ""
        body, ending = f"{subject} was {pick(leaning)}{also}", pick(ENDINGS[label])
    return f"{pick(words.openers)} {body[0].upper()}{body[1:]}. {ending}".strip()
