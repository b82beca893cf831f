"""Classes in an order, such as stars or a number that is cut into bands."""

from annomap_assets.questions.classes import Question


class Scale(Question):
    """The order is stored with the classes, where the models find it."""

    alpha = "alpha_ordinal"
    is_ordered = True
