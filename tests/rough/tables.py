"""Small tables, and the definitions of rough sets spelled out by brute force."""

from itertools import combinations

import numpy as np

from treegen.data.table import Column, Schema, Table


def nominal_table(x, y, names=None):
    x = np.array(x, "f8")
    levels = tuple(range(int(np.nanmax(x, initial=0)) + 1))
    names = names or [f"a{at}" for at in range(x.shape[1])]
    inputs = tuple(Column(name, levels, optional=bool(np.isnan(c).any())) for name, c in zip(names, x.T))
    return Table(Schema(inputs, Column("d", tuple(range(max(y) + 1)))), x, np.array(y, "i4"))


FOUR_OBJECTS = nominal_table([[0, 0, 0], [0, 1, 1], [1, 2, 2], [1, 0, 2]], [0, 1, 0, 1], "abc")


def random_table(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(rng.integers(2, 4), size=(rng.integers(1, 22), rng.integers(1, 7))).astype("f8")
    x[rng.random(x.shape) < rng.choice([0, 0.2])] = np.nan
    return nominal_table(x, rng.integers(rng.integers(2, 4), size=len(x)).tolist())


def plain_matrix(table, matrix, missing):
    def differ(u, v):
        if np.isnan(u):
            return missing == "distinct" and not np.isnan(v)
        return missing != "symmetric" if np.isnan(v) else u != v

    names, y, rows = table.schema.names, table.y, range(len(table))
    fields = [[{n for n, u, v in zip(names, a, b) if differ(u, v)} for b in table.x] for a in table.x]
    pooled = [{y[j] for j in rows if not fields[i][j]} for i in rows]

    def counts(i, j):
        plain, general = y[i] != y[j], pooled[i] != pooled[j]
        return {"all": True, "decision": plain, "generalized": general, "both": plain and general}[matrix]

    return [[fields[i][j] if counts(i, j) else set() for j in rows] for i in rows]


def minimal_sets(names, fields, alpha=0):
    """Every minimal non-empty set that meets 1 - alpha of the non-empty fields, shortest first."""
    fields, found = [field for field in fields if field], []
    for size in range(1, len(names) + 1) if fields else ():
        for chosen in combinations(names, size):
            enough = sum(field.isdisjoint(chosen) for field in fields) <= alpha * len(fields)
            if enough and not any(set(other) <= set(chosen) for other in found):
                found.append(chosen)
    return found
