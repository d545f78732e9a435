"""The flash and cycles that a model may take, and finding the size that keeps within them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from treegen.boards import SKETCH_RAM, Board, find_board
from treegen.codegen import fit
from treegen.codegen.backends.base import Cost
from treegen.codegen.backends.registry import back_end_for
from treegen.codegen.header.assemble import price_header
from treegen.codegen.push import window_ram
from treegen.codegen.sizing import largest_fitting
from treegen.errors import DoesNotFit
from treegen.learn.options import Options
from treegen.model.model import Model

UNKNOWN_RAM = 8192  # of a board that is not listed
ENDLESS = 2**28  # splits or trees, where nothing limits them
CLOSE_FIT = 0.004  # the share of its budget that a model to ship may leave unused


@dataclass(frozen=True)
class Limits:
    board: Board
    flash: int | None
    cycles: int | None

    @classmethod
    def of(cls, options: Options) -> Limits:
        board = find_board(options.board)
        sizes = [size for size in (options.flash, options.board and board.free_flash) if size]
        return cls(board, min(map(int, sizes), default=None), options.max_cycles)

    def within(self, flash: int) -> Limits:
        """Return these limits with no more than this much flash."""
        return replace(self, flash=min(flash, self.flash or flash))

    def likely_splits(self, model: Model) -> int:
        """Return the back end's first guess at how many splits of such a model fit the flash."""
        if self.flash is None:
            return ENDLESS
        prices = back_end_for(self.board).rough_prices(model.input_type)
        return max(1, prices.splits_within(self.flash), int(self.flash / prices.code_bytes / 2))

    def likely_trees(self, model: Model, leaves: int) -> int:
        """Return the back end's first guess at how many trees of this size run within the cycles."""
        if self.cycles is None:
            return ENDLESS
        prices = back_end_for(self.board).rough_prices(model.input_type)
        return max(
            1, int(self.cycles / (prices.table_tree_cycles + prices.table_cycles * leaves.bit_length()))
        )

    def cost(self, model: Model) -> Cost | None:
        """The model's least flash within the cycle limit, if it can keep that limit."""
        return fit.cheapest(model, self.board, self.cycles)

    def spare_ram(self, model: Model) -> int:
        """Return the bytes that are left beside a sketch, a row, and the model with its window."""
        taken = SKETCH_RAM + len(model.schema.inputs) * model.input_type.size + window_ram(model)
        return (self.board.ram or UNKNOWN_RAM) - taken - self.check_ram(model)

    def is_short_of_ram(self, model: Model) -> bool:
        """Return whether the model may come near the board's RAM, judged without laying it out."""
        numbers = 2 * (len(model.schema.inputs) + len(model.derived)) + 2 * len(model.bias)
        return 4 * numbers + window_ram(model) + 2 * SKETCH_RAM > (self.board.ram or math.inf)

    def check_ram(self, model: Model) -> int:
        """Return the stack that the model takes, or raise DoesNotFit as generating it would."""
        return price_header(replace(model, flash=None, max_cycles=None), self.board).stack or 0

    def allow(self, model: Model) -> bool:
        if self.cycles is None:
            return self.flash is None or fit.Planner(model, self.board).fits(self.flash)
        return self.holds(self.cost(model))

    def holds(self, cost: Cost | None) -> bool:
        return cost is not None and (self.flash is None or cost.flash <= self.flash)

    def refuse(self, least: Model) -> DoesNotFit:
        flash = fit.smallest(least, self.board).flash
        fewer = ", or ask for fewer trees" if len(least.trees) > 1 else ""
        note = " That includes the features of a window." if least.window else ""
        if self.flash is not None and flash > self.flash:
            return DoesNotFit(
                f"The smallest useful {least.kind} model needs {flash:,} bytes, and {self.flash:,} are "
                f"allowed. Raise --flash{fewer}.{note}"
            )
        return DoesNotFit(
            f"No useful {least.kind} model runs within {self.cycles or 0:,} cycles in the flash allowed. "
            f"Raise --max-cycles{fewer}.{note}"
        )

    def __str__(self) -> str:
        parts = [
            f"{value:,} {unit}" for value, unit in ((self.flash, "bytes"), (self.cycles, "cycles")) if value
        ]
        return " and ".join(parts)

    def fitting_size(
        self, make: Callable[[int], Model], most: int, guess: int, slack: float = CLOSE_FIT
    ) -> int:
        """`largest` for the models that `make` gives. If not even size 1 fits, that is refused."""
        if not (size := self.largest(lambda size: self.cost(make(size)), most, guess, slack)):
            raise self.refuse(make(1))
        return size

    def largest(
        self, cost_of: Callable[[int], Cost | None], most: int, guess: int = 0, slack: float = CLOSE_FIT
    ) -> int:
        """Return the largest size from 1 to `most` that keeps the limits, give or take `slack`; or 0."""

        def flash_of(size: int) -> int | None:
            cost = cost_of(size)
            return cost.flash if cost else None

        return largest_fitting(flash_of, self.flash, most, guess or most, slack)
