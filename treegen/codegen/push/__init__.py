"""`NAME_push`, for a model that takes samples: its code, and what it costs."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from treegen.boards import Board
from treegen.codegen.backends.base import WindowCode
from treegen.codegen.backends.registry import back_end_for
from treegen.codegen.push import prices, text
from treegen.codegen.push.needs import Needs
from treegen.codegen.push.stages import plan_stage
from treegen.model.model import Model
from treegen.signals.windows import Window


@dataclass(frozen=True, eq=False)
class Push:
    needs: Needs
    board: Board

    @functools.cached_property
    def assembly(self) -> WindowCode | None:
        """The basic features alone have assembly, which takes under half of the C's flash."""
        needs = self.needs
        return back_end_for(self.board).window_code(needs.window, needs.shown) if needs.is_basic else None

    @functools.cached_property
    def flash(self) -> int:
        return self.assembly.flash if self.assembly else prices.flash(self.needs, self.board)

    @functools.cached_property
    def cycles(self) -> int:
        """The worst case, which is a sample that fills the window."""
        if self.assembly:
            return self.assembly.cycles
        return prices.cycles(self.needs, self.board)

    @property
    def feed_cycles(self) -> int:
        """The worst case of a sample that does not fill the window."""
        return prices.feed_cycles(self.needs, self.board)

    @property
    def stack(self) -> int:
        return self.assembly.stack if self.assembly else prices.stack(self.needs)

    def text(self, name: str, tag: str, titles: Sequence[str]) -> str:
        """The C, in which `titles` names the model's inputs."""
        assembly = self.assembly
        code = assembly.statements() if assembly else None
        return text.window_text(self.needs, name, tag, titles, code, has_jmp=self.board.has_jmp)


def plan_push(model: Model, board: Board) -> Push | None:
    return _plan(model.window, tuple(model.used_inputs), board) if model.window else None


def window_ram(model: Model) -> int:
    """The static bytes of `NAME_push`, and of any trigger or smoothing."""
    stage = plan_stage(model)
    return (Needs.of(model.window, model.used_inputs).ram if model.window else 0) + (
        stage.ram if stage else 0
    )


@functools.lru_cache(256)  # a search costs many models that use the same features
def _plan(window: Window, used: tuple[int, ...], board: Board) -> Push:
    return Push(Needs.of(window, used), board)
