from itertools import product

import numpy as np
import pytest

from tests.rough.tables import FOUR_OBJECTS, minimal_sets, nominal_table, plain_matrix, random_table
from treegen import rough
from treegen.errors import InputError
from treegen.rough.objects import MATRICES, MISSING


def words(sets):
    return sorted("".join(names) for names in sets)


def test_the_four_object_example():
    table = FOUR_OBJECTS
    assert list(map("".join, rough.discernibility_matrix(table, "all")[0])) == ["", "bc", "abc", "ac"]
    assert list(map("".join, rough.discernibility_matrix(table)[2])) == ["", "abc", "", "b"]
    assert rough.global_reducts(table) == rough.johnson_reducts(table) == [("a", "b"), ("b", "c")]
    assert words(rough.local_reducts(table)[0]) == ["ab", "c"]
    assert rough.core(table) == rough.partial_reduct(table, 0.25) == ("b",)
    assert rough.johnson_reduct(table) == rough.partial_reduct(table, 0.2) == ("a", "b")
    assert (len(rough.reduct_rules(table, "global")), len(rough.reduct_rules(table, "local"))) == (8, 7)


def johnson_by_definition(names, fields):
    """Leftmost ties first."""
    found, pending = [], [[]]
    while pending:
        chosen = pending.pop()
        if left := [field for field in fields if field.isdisjoint(chosen)]:
            counts = {name: sum(name in field for field in left) for name in names}
            pending += [[*chosen, name] for name in names[::-1] if counts[name] == max(counts.values())]
            continue
        for name in sorted(chosen):
            if all(field & (set(chosen) - {name}) for field in fields):
                chosen.remove(name)
        found.append(tuple(sorted(chosen)))
    return found


@pytest.mark.parametrize(("matrix", "missing"), list(product(MATRICES, MISSING)))
def test_everything_equals_its_definition(matrix, missing):
    for seed in range(25):
        table = random_table(seed)
        names, rows = table.schema.names, plain_matrix(table, matrix, missing)
        fields = [field for row in rows for field in row if field]
        assert [list(map(set, row)) for row in rough.discernibility_matrix(table, matrix, missing)] == rows
        assert rough.global_reducts(table, matrix, missing) == minimal_sets(names, fields)
        assert set(rough.core(table, matrix, missing)) == {min(f) for f in fields if len(f) == 1}
        local = [minimal_sets(names, row) for row in rows]
        assert list(map(words, rough.local_reducts(table, matrix, missing))) == list(map(words, local))
        johnson = johnson_by_definition(names, fields)
        assert rough.johnson_reduct(table, matrix, missing) == johnson[0]
        assert words(rough.johnson_reducts(table, matrix, missing)) == words(set(johnson) - {()})
        alpha = (0, 0.125, 0.5)[seed % 3]
        assert rough.partial_reduct(table, alpha, matrix, missing) in (
            minimal_sets(names, fields, alpha) or [()]
        )
        for reduct, row in zip(rough.partial_local_reducts(table, alpha, matrix, missing), rows, strict=True):
            assert reduct in (minimal_sets(names, row, alpha) or [()])


@pytest.mark.parametrize("missing", MISSING)
def test_approximations_equal_their_definition(missing):
    for seed in range(20):
        table = random_table(seed)
        columns = table.schema.names[: seed % 4]
        rows = plain_matrix(table, "all", missing)
        near = [{y for y, field in zip(table.y, row) if field.isdisjoint(columns)} for row in rows]
        for found, holds in (
            (rough.lower_approximation(table, 0, columns, missing), lambda classes: classes == {0}),
            (rough.upper_approximation(table, table.y == 0, columns, missing), lambda classes: 0 in classes),
            (rough.positive_region(table, columns, missing), lambda classes: len(classes) == 1),
        ):
            assert found.tolist() == [at for at, classes in enumerate(near) if holds(classes)]


def test_transitive_closure_pools_a_chain_of_similar_rows():
    table = nominal_table([[0], [np.nan], [1]], [0, 0, 1])
    assert rough.global_reducts(table, "generalized", "symmetric") == [("a0",)]
    assert rough.global_reducts(table, "generalized", "symmetric", transitive_closure=True) == []


@pytest.mark.parametrize("seed", range(4))
def test_fields_found_lazily_give_the_reducts_of_the_whole_matrix(seed):
    rng = np.random.default_rng(seed)
    table = nominal_table(rng.integers(4, size=(150, 13)), rng.integers(3, size=150).tolist())
    fields = {field for row in rough.discernibility_matrix(table) for field in row if field}
    expected = set(map(frozenset, rough.prime_implicants(fields)))
    assert len(expected) > 20
    assert set(map(frozenset, rough.global_reducts(table))) == expected


def test_more_than_64_attributes():
    x = np.zeros((4, 150))
    x[:, [3, 70, 149]] = FOUR_OBJECTS.x
    table = nominal_table(x, FOUR_OBJECTS.y.tolist())
    assert rough.global_reducts(table) == rough.johnson_reducts(table) == [("a3", "a70"), ("a70", "a149")]
    assert set(rough.local_reducts(table)[0]) == {("a3", "a70"), ("a149",)}
    assert rough.partial_local_reducts(table, 0) == [("a149",), ("a70",), ("a70",), ("a3", "a70")]
    assert rough.core(table) == ("a70",)


def test_prime_implicants():
    assert words(rough.prime_implicants(["bc", "abc", "ac", "b"])) == ["ba", "bc"]
    assert rough.prime_implicants([]) == [()]
    assert rough.prime_implicants(["a", ""]) == []
    pairs = [(at, -at) for at in range(1, 11)]
    assert len(rough.prime_implicants(pairs, limit=1024)) == 1024
    with pytest.raises(rough.TooManyReducts):
        rough.prime_implicants(pairs, limit=1023)


@pytest.mark.parametrize("find", [rough.global_reducts, rough.local_reducts, rough.johnson_reducts])
def test_an_explosion_is_refused_with_a_way_out(find):
    x = np.vstack([np.zeros(80), np.repeat(np.eye(40), 2, axis=1)])  # 2**40 reducts
    with pytest.raises(rough.TooManyReducts, match=r"more than 50 .* Johnson .* partial"):
        find(nominal_table(x, [0] + [1] * 40), limit=50)


def test_local_reducts_are_refused_from_a_sample_only_when_far_past_the_limit():
    x = np.random.default_rng(0).integers(3, size=(600, 11))
    table = nominal_table(np.unique(x[:, :-1], axis=0)[:550], x[:550, -1])
    count = sum(map(len, rough.local_reducts(table)))
    assert sum(map(len, rough.local_reducts(table, limit=count))) == count
    with pytest.raises(rough.TooManyReducts, match="By a sample"):
        rough.local_reducts(table, limit=count // 10)


def test_a_search_that_finds_little_stops_too(monkeypatch):
    monkeypatch.setattr("treegen.rough.reducts.bounds.STEPS", 10)
    with pytest.raises(rough.TooManyReducts, match="more work"):
        rough.global_reducts(FOUR_OBJECTS)


@pytest.mark.parametrize(
    "call",
    [
        lambda: rough.global_reducts(FOUR_OBJECTS, matrix="some"),
        lambda: rough.global_reducts(FOUR_OBJECTS, missing="some"),
        lambda: rough.global_reducts(FOUR_OBJECTS, limit=0),
        lambda: rough.global_reducts("table.csv"),
        lambda: rough.partial_reduct(FOUR_OBJECTS, 1),
        lambda: rough.positive_region(FOUR_OBJECTS, ["z"]),
        lambda: rough.lower_approximation(FOUR_OBJECTS, "z"),
        lambda: rough.discernibility_matrix(FOUR_OBJECTS.take(np.zeros(2001, int))),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(InputError):
        call()
