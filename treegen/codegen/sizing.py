"""Finding the largest size that fits, when pricing one size is slow."""

from __future__ import annotations

from collections.abc import Callable


def largest_fitting(
    flash_of: Callable[[int], int | None],
    limit: int | None,
    most: int,
    guess: int,
    slack: float,
    base: int = 0,
) -> int:
    """Return the largest size from 1 to `most` that fits the limit, give or take a share `slack`; or 0.

    `flash_of` gives None for a size that fails in some other way, and `base` is the flash at size 0. Flash is
    nearly in line with the size, so most steps are those of the secant method, and the rest bisect.
    """
    good = 0
    bad = most + 1
    size = min(most, max(1, guess))
    previous_size = 0
    previous_flash = base
    steps = 0
    while bad - good > max(1, slack * good):
        flash = flash_of(size)
        steps += 1
        if flash is not None and flash <= (limit or flash):
            good = size
        else:
            bad = size
        aim = min((good + bad) // 2, 2 * size)
        if flash is not None and limit:
            if (1 - slack) * limit <= flash <= limit:
                break
            slope = (flash - previous_flash) / (size - previous_size)
            if slope > 0 and (steps < 5 or steps % 2):
                aim = size + int(((1 - slack / 2) * limit - flash) / slope)
            previous_size = size
            previous_flash = flash
        size = max(good + 1, min(aim, bad - 1))
    return good
