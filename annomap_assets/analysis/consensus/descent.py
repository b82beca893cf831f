"""L-BFGS (Nocedal and Wright 2006, algorithm 7.5). Importing scipy's takes as long as fitting a small study does."""

from collections import deque
from collections.abc import Callable

import numpy as np

from annomap_assets.analysis.votes import Floats

MEMORY, SETTLED, MOST_TRIES = 15, 1e-6, 10


def minimise(loss: Callable[[Floats], tuple[float, Floats]], point: Floats, iterations: int) -> Floats:
    """`loss` gives its value and its gradient. It ends early once a step gains a negligible share of the value."""
    value, gradient = loss(point)
    history: deque[tuple[Floats, Floats]] = deque(maxlen=MEMORY)
    for _ in range(iterations):
        step = -_by_curvature(gradient, history) if history else -gradient / max(1, np.abs(gradient).max())
        for _ in range(MOST_TRIES):
            new_value, new_gradient = loss(point + step)
            if new_value <= value + 1e-4 * (gradient @ step):
                break
            step = step / 3
        else:
            break
        if step @ (change := new_gradient - gradient) > 0:
            history.append((step, change))
        gain, point, value, gradient = value - new_value, point + step, new_value, new_gradient
        if gain <= SETTLED * abs(value):
            break
    return point


def _by_curvature(gradient: Floats, history: deque[tuple[Floats, Floats]]) -> Floats:
    """The gradient times the inverse Hessian that the last steps, and their changes of the gradient, imply."""
    weights = []
    for step, change in reversed(history):
        weights.append(step @ gradient / (step @ change))
        gradient = gradient - weights[-1] * change
    step, change = history[-1]
    direction = gradient * (step @ change / (change @ change))
    for (step, change), weight in zip(history, reversed(weights), strict=True):
        direction += step * (weight - change @ direction / (step @ change))
    return direction
