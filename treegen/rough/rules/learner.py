"""The rule classifier: rules from reducts, shortened and selected for the board.

Selection is gradient boosting of rules on the logistic loss, as in MLRules, with reducts as the candidates.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from treegen.data.table import Table
from treegen.errors import DoesNotFit
from treegen.jit import job_of
from treegen.learn.budget import Limits
from treegen.learn.options import Options
from treegen.model.model import Model
from treegen.progress import progress_bar
from treegen.rough.masks import absorb, members_of, unpack
from treegen.rough.objects import Objects
from treegen.rough.reducts.hitting import first_hitting_sets
from treegen.rough.reducts.kinds import reducts_by_row
from treegen.rough.rules.all_rules import voting_by_counts, whole_rules
from treegen.rough.rules.examples import Examples, Grid
from treegen.rough.rules.shorten import RIDGE, shorten
from treegen.rough.rules.voting import RuleWeights, Vote, fit_to, with_rules

STEPS_PER_CELL = 1000  # roughly, with local reducts
MAX_ROUNDS = 3000
PATIENCE = 50  # rounds without a new rule that end the search
RATE = 0.5
ROUND_ROWS = 150_000  # rows that a round may visit: a tall table tries fewer reducts
MIN_TRIES = 2
MAX_TRIES = 12
SAMPLE = 256  # the local reducts of a row that are drawn from
SAMPLE_STEPS = 10**7
LEAST_GAIN = 0.02  # in loss, for a rule to be added
LEAST_WORTH = 0.1  # in loss, for a rule to stay
NOISE = 40  # the gain that noise can give, for each unit of residual per row


def learn_rules(table: Table, options: Options) -> Model:
    examples = Examples(table, options, "rules")
    limits = Limits.of(options)
    if options.shorten:
        # Other kinds of reduct are found in full, which a few rows of many columns can make a long job.
        with job_of(table.x.size * STEPS_PER_CELL if options.reducts in (None, "local") else math.inf):
            weighted = _select(examples, options)
        return fit_to(weighted, limits)
    rules, bias = voting_by_counts(examples, whole_rules(examples, options))
    hopeless = limits.flash is not None and len(rules) > limits.flash
    if hopeless or not limits.allow(model := with_rules(examples, rules, bias)):
        raise DoesNotFit(f"All {len(rules):,} rules do not fit {limits}. Leave out --no-shorten.")
    return model


def _select(examples: Examples, options: Options) -> RuleWeights:
    """Each round draws a row that the vote is unsure of, and adds the best shortened rule of its reducts."""
    grid = Grid(examples, options.discretizer)
    weighted = RuleWeights(examples)
    rng = np.random.default_rng(options.seed)
    reducts_of = _reduct_source(grid, options)
    y = examples.table.y
    tries = min(MAX_TRIES, max(MIN_TRIES, ROUND_ROWS // len(y)))
    tops = np.array([len(grid.cuts[at]) + 1 if at in grid.cuts else 0 for at in range(len(grid.codes))])
    known: dict[object, Vote] = {}
    last_new = 0
    with progress_bar("Selecting rules", MAX_ROUNDS) as report:
        for done in range(MAX_ROUNDS):
            cumulative = np.cumsum(weighted.residuals())
            seed = int(np.searchsorted(cumulative, rng.random() * cumulative[-1]))
            label = int(y[seed])
            reducts = reducts_of(seed)
            stats = np.column_stack(
                (*weighted.derivatives(label), examples.weights * (y == label), examples.weights)
            )
            shortest = np.argsort(reducts.sum(axis=1) + 3 * rng.random(len(reducts)))[:tries]
            drafts = [_shortened(grid, tops, seed, np.flatnonzero(r), stats) for r in reducts[shortest]]
            gain, make = max(drafts, key=lambda draft: draft[0], default=(0.0, None))
            if make and gain > _least_gain(cumulative[-1], len(y)) and (vote := make(label)).conditions:
                if known.setdefault((vote.conditions, label), vote) is vote:
                    weighted.votes.append(vote)
                    last_new = done
                weighted.adjust(known[vote.conditions, label], RATE, RIDGE)
                weighted.adjust(weighted.defaults[label], RATE, RIDGE)
            if done - last_new == PATIENCE:
                break
            report(done)
    weighted.settle()
    weighted.keep(sum(weighted.worth(vote) > LEAST_WORTH for vote in weighted.votes))
    return weighted


def _least_gain(residual: float, rows: int) -> float:
    """A lasting residual is noise, in which some rule always seems to gain. A tiny table cannot tell."""
    return max(LEAST_GAIN, residual * min(NOISE / rows, 0.03))


def _shortened(
    grid: Grid, tops: np.ndarray, seed: int, reduct: np.ndarray, stats: np.ndarray
) -> tuple[float, Callable[[int], Vote]]:
    """The gain of the rule that a row and a reduct give once shortened, and a way to make it."""
    sizes = [len(grid.table.schema.inputs[at].levels or ()) + 1 for at in reduct]
    allowed = np.arange(max(sizes)) == grid.codes[reduct, seed][:, None]
    gain, fails = shorten(grid.codes, seed, reduct, allowed, tops, stats)

    def make(label: int) -> Vote:
        conditions = tuple(
            grid.condition(at, np.flatnonzero(codes[:size]).tolist())
            for at, codes, size in zip(reduct.tolist(), allowed, sizes)
            if not codes[:size].all()
        )
        return Vote(conditions, label, np.flatnonzero(fails == 0))

    return gain, make


def _reduct_source(grid: Grid, options: Options) -> Callable[[int], np.ndarray]:
    """A row's reducts as a boolean (reducts, attributes) array."""
    if options.reducts not in (None, "local"):
        by_row = reducts_by_row(
            grid.table,
            options.reducts or "",
            options.alpha,
            seed=options.seed,
            matrix=options.matrix,
            missing=options.missing,
        )
        return lambda row: members_of(by_row[row], grid.table.schema.names)
    objects = Objects(grid.table, options.matrix, options.missing)

    @functools.cache
    def sample(at: int) -> np.ndarray:
        """Only drawn rows need reducts, and only some of theirs, so no table has too many."""
        clauses = absorb(objects.fields(at, objects.codes) * objects.to_discern(at))
        return first_hitting_sets(clauses, SAMPLE, SAMPLE_STEPS)[0]

    return lambda row: unpack(sample(int(objects.of_row[row])), objects.width)
