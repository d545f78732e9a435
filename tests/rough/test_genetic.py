import numpy as np
import pytest

from tests.rough.tables import minimal_sets, nominal_table, plain_matrix, random_table
from treegen import rough, train
from treegen.rough.objects import MATRICES, MISSING


@pytest.mark.parametrize("seed", range(48))
def test_results_are_true_reducts_and_the_first_is_the_cheapest(seed):
    table = random_table(seed)
    names = table.schema.names
    matrix, missing = MATRICES[seed % 4], MISSING[seed % 3]
    every = minimal_sets(names, [field for row in plain_matrix(table, matrix, missing) for field in row])
    cost = dict(zip(names, np.random.default_rng(seed).integers(5, size=len(names)).tolist()))
    found = rough.genetic_reducts(table, matrix, missing, cost=cost, seed=seed)
    assert set(found) <= set(every)

    def prices(reducts):
        return [sum(cost[name] for name in reduct) for reduct in reducts]

    assert prices(found)[:1] == sorted(prices(every))[:1]


def test_a_wide_table_gives_several_seeded_reducts_no_longer_than_johnsons():
    rng = np.random.default_rng(0)
    table = nominal_table(rng.integers(2, size=(80, 40)), rng.integers(2, size=80).tolist())
    found = rough.genetic_reducts(table)
    assert len(set(found)) == len(found) > 2
    assert max(map(len, found)) <= len(rough.johnson_reduct(table))
    assert found == rough.genetic_reducts(table)
    for reduct in found:
        assert len(rough.positive_region(table, reduct)) == len(table)
        assert all(len(rough.positive_region(table, set(reduct) - {name})) < len(table) for name in reduct)


def test_rules_come_from_genetic_reducts():
    x = np.random.default_rng(1).integers(3, size=(200, 12))
    table = nominal_table(x, ((x[:, 2] + x[:, 7]) % 2).tolist())
    model = train(table, "rules", reducts="genetic")
    assert model.used_inputs == [2, 7]
    assert (model.answers(table.x) == table.y).all()
