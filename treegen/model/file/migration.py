"""Version 1 model files, rewritten as version 2 before they are checked."""

from __future__ import annotations

from typing import Any

from treegen.model.file.arrays import Damaged
from treegen.signals.windows import basic_features


def from_version_1(fields: dict[str, Any]) -> dict[str, Any] | None:
    """Change `fields` in place, and return the held-out rows, which version 1 kept among them."""
    try:
        if window := fields.get("window"):
            window["feature_type"] = fields["input_type"]
            window["inputs"] = [
                {"kind": feature.kind, "first": 0, "last": feature.last, "channel": feature.channel}
                for feature in basic_features(window["size"], len(window["channels"]))
            ]
        fields["derived"] = [
            {
                "kind": "sum",
                "terms": list(zip(terms["column"], terms["sign"], terms["exponent"], strict=True)),
            }
            for terms in fields.pop("sums", ())
        ]
        for point in fields.get("search", ()):
            if point["error"] is None:
                point["error"] = "nan"
    except (KeyError, TypeError, ValueError):
        raise Damaged("its window, sums or search are not as version 1 wrote them") from None
    return fields.pop("holdout", None)
