"""Rough sets: discernibility, reducts and rules. Columns are compared by value, so cut numeric ones first."""

from treegen.data.complete import learn_completion
from treegen.data.discretize import apply_cuts, cut_points, find_cuts
from treegen.rough.discernibility import (
    core,
    discernibility_matrix,
    lower_approximation,
    positive_region,
    upper_approximation,
)
from treegen.rough.reducts.bounds import TooManyReducts
from treegen.rough.reducts.exhaustive import global_reducts, local_reducts
from treegen.rough.reducts.genetic import genetic_reducts
from treegen.rough.reducts.greedy import (
    johnson_reduct,
    johnson_reducts,
    partial_local_reducts,
    partial_reduct,
)
from treegen.rough.reducts.hitting import prime_implicants
from treegen.rough.rules.all_rules import reduct_rules

__all__ = [
    "TooManyReducts",
    "apply_cuts",
    "core",
    "cut_points",
    "discernibility_matrix",
    "find_cuts",
    "genetic_reducts",
    "global_reducts",
    "johnson_reduct",
    "johnson_reducts",
    "learn_completion",
    "local_reducts",
    "lower_approximation",
    "partial_local_reducts",
    "partial_reduct",
    "positive_region",
    "prime_implicants",
    "reduct_rules",
    "upper_approximation",
]
