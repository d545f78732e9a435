"""The host's twin of `NAME_push`: what a model with a window answers, and when, as samples arrive."""

from __future__ import annotations

import numpy as np

from treegen.model.model import Model


def pushed(model: Model, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the samples at which a stream gets an answer, counted from a reset, and those answers."""
    window = model.window
    assert window
    if model.trigger:
        events = model.trigger.find(x, window.size, window.sample_type)
        ends = events.ends
        rows = window.features(x[events.samples.ravel()], np.arange(len(ends)) * window.size)
    else:
        ends = np.arange(window.size - 1, len(x), window.stride)
        rows = window.features(x, ends - window.size + 1)
    return ends, model.steadied(model.answers(rows), np.arange(len(ends)) == 0)
