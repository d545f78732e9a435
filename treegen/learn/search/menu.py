"""The recipes that the search tries."""

from __future__ import annotations

from treegen.learn.boosting.recipe import BoostingRecipe
from treegen.learn.network.recipe import NetworkRecipe
from treegen.learn.prototypes.nearest import NearestRecipe
from treegen.learn.recipe import Recipe
from treegen.learn.trees.tree import TreeRecipe

TREE = TreeRecipe()

# The first recipe of every family is tried. The rest are tried if that one comes near the best.
FAMILIES: tuple[tuple[Recipe, ...], ...] = (
    (
        NetworkRecipe(jitter=0.35, close_ups=True, smoothing=0.005, early_share=0.12),
        NetworkRecipe(jitter=0.05, noise=0, close_ups=True, smoothing=0.01),  # many rows, and fine borders
    ),
    (
        NetworkRecipe(jitter=0.7, dropout=0.06),  # few rows
        NetworkRecipe(jitter=0.4, noise=0.2, dropout=0.04),  # many inputs, each of them noisy
        NetworkRecipe(jitter=0.6, weight_decay=0.25, dropout=0.06, close_ups=True),  # noisy answers
    ),
    (
        BoostingRecipe(threshold_bits=7, tree_size=0.5, learning_rate=0.3, ridge=10, mtry=6),
        BoostingRecipe(threshold_bits=6, tree_size=1, learning_rate=0.35, weight_bits=0, ridge=10, mtry=4),
        BoostingRecipe(learning_rate=0.7, mtry=48, polish=2, subsets=True),  # more rows than bytes
    ),
    # Sharp thresholds on a few inputs.
    (BoostingRecipe(threshold_bits=13, ridge=0.3, subsets=True, fixed_point=False),),
    (BoostingRecipe(threshold_bits=7, differences=True, mtry=24),),
    (
        NetworkRecipe(widths=(0,), jitter=1.0, noise=0.15),  # a linear model
        NetworkRecipe(widths=(0,), jitter=0.5, noise=0.6),
    ),
    (NearestRecipe(),),  # few examples of each class
    (TREE,),
)
TREE_FAMILIES = tuple(family for family in FAMILIES if isinstance(family[0], (BoostingRecipe, TreeRecipe)))
