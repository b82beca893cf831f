"""A module for each kind of question, which says how it is read, analysed and shown."""

from annomap_assets.project.datasets import DatasetSettings
from annomap_assets.project.kinds import Kind
from annomap_assets.questions.classes import Question
from annomap_assets.questions.counts import Counts
from annomap_assets.questions.pairs import Pairs
from annomap_assets.questions.scales import Scale
from annomap_assets.questions.sliders import Slider
from annomap_assets.questions.spans import Spans
from annomap_assets.questions.tags import Tag, TagSet

_KINDS: dict[Kind, type[Question]] = {
    "choice": Question,
    "ordinal": Scale,
    "interval": Slider,
    "tag": Tag,
    "pair": Pairs,
    "count": Counts,
    "spans": Spans,
}


def question_of(settings: DatasetSettings) -> Question:
    is_one_of_a_set = settings.present and (settings.tags or settings.tag)
    return (TagSet if is_one_of_a_set else _KINDS[settings.kind])(settings)
