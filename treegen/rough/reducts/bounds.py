"""Where a search for all reducts gives up."""

from __future__ import annotations

from treegen.errors import InputError

GLOBAL_LIMIT = 100_000  # reducts
LOCAL_LIMIT = 50_000_000  # reducts of all distinct rows together, for up to 32 columns
STEPS = 10**10  # word operations that a search may take under the default limit


class TooManyReducts(InputError):
    """The search passed its limit. No part of the answer is returned."""


class Budget:
    """What is left of a limit on results, and of the work that goes with it."""

    def __init__(self, limit: int, default: int, what: str) -> None:
        if limit < 1:
            raise InputError(f"The limit must be at least 1, not {limit}.")
        self.limit = int(limit)
        self.what = what
        self.steps = min(2**62, max(STEPS, STEPS * self.limit // default))

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise self.refusal(
                f"Finding all {self.what} takes more work than the limit of {self.limit:,} allows"
            )

    def check(self, count: int) -> None:
        if count > self.limit:
            raise self.refusal(f"There are more than {self.limit:,} {self.what}")

    @staticmethod
    def refusal(cause: str) -> TooManyReducts:
        return TooManyReducts(
            f"{cause}. Ask for a few short reducts (genetic), one Johnson reduct (johnson) or partial "
            "reducts (partial-global or partial-local), use fewer columns, or raise the limit."
        )
