import numpy as np
import pytest

from tests.learn.tables import accuracy, messy, waves
from treegen.codegen.header.assemble import render_header
from treegen.data.read.tables import table_from
from treegen.errors import DoesNotFit
from treegen.learn.budget import Limits
from treegen.learn.grow.targets import TrainingSet
from treegen.learn.network.dense import Backpropagation, Shape
from treegen.learn.network.recipe import NetworkRecipe
from treegen.learn.options import Options
from treegen.learn.recipe import Effort
from treegen.model.network import scaled_inputs
from treegen.model.quality import assess


def rings(rows=1500, seed=0):
    """Three classes by the distance from a point, beside a column of noise."""
    x = np.random.default_rng(seed).normal(500, 100, (rows, 3)).round()
    return table_from(x, np.digitize(np.hypot(x[:, 0] - 500, x[:, 1] - 500), [80, 150]))


def learned(table, recipe=None, **options):
    chosen = Options(**options)
    limits = Limits.of(chosen)
    model = (recipe or NetworkRecipe(jitter=0.1)).learn(TrainingSet.of(table, chosen), limits, Effort(0, 0.5))
    return model, render_header(model, limits.board)


def test_gradients_match_finite_differences():
    random = np.random.default_rng(0)
    net = Backpropagation(Shape(3, [2, 3], 2), 5, 0, random)
    net.inputs[:] = random.normal(size=net.inputs.shape)
    net.parameters[:] = random.normal(0, 0.5, len(net.parameters))
    direction = random.normal(size=net.forward().shape).astype("f4")
    net.backward(direction)
    for at, gradient in enumerate(net.gradients):
        before = np.sum(net.forward() * direction)
        net.parameters[at] += 1e-3
        assert (np.sum(net.forward() * direction) - before) / 1e-3 == pytest.approx(gradient, abs=0.02)
        net.parameters[at] -= 1e-3


def test_curved_borders_are_learned_within_the_budget_and_most_rows_stop_early():
    model, header = learned(rings(), flash=800)
    test = rings(seed=1)
    assert header.flash <= 800 and accuracy(model, test) > 0.93
    network = model.network
    by_stage = network.totals_by_stage(scaled_inputs(network.inputs, test.x, model.input_type))
    assert np.mean(network.last_stages(by_stage) == 0) > 0.5
    assert np.mean(model.answers(test.x) != by_stage[-1].argmax(axis=1)) < 0.02


def test_a_limit_on_cycles_is_kept():
    model, header = learned(rings(), flash=4000, max_cycles=5000)
    assert header.cycles <= 5000 and accuracy(model, rings(seed=1)) > 0.9


def test_levels_gaps_and_constant_columns():
    assert accuracy(learned(messy(1500), flash=1500)[0], messy(seed=1)) > 0.75


def test_regression():
    assert assess(learned(waves(), flash=1200)[0], waves(seed=1)).rmse < 0.8


def test_a_linear_model_needs_only_a_few_rows():
    def blobs(rows):
        y = np.arange(rows) % 4
        return table_from(
            np.random.default_rng(rows).normal(size=(rows, 30)) + np.eye(4).repeat(8, 1)[y, :30], y
        )

    model, _ = learned(blobs(40), NetworkRecipe(widths=(0,), noise=0.6), flash=2000)
    assert model.network.hidden_count == 0 and accuracy(model, blobs(400)) > 0.8


def test_too_small_a_budget_is_refused():
    with pytest.raises(DoesNotFit):
        learned(rings(), flash=200)


def test_a_network_leaves_room_in_ram_for_the_row():
    x = np.random.default_rng(0).normal(size=(300, 330))
    x[:, 30:] = 0
    model, header = learned(table_from(x, x[:, 0] * x[:, 1] > 0), flash=8000)
    assert model.network.hidden_count and header.stack + 4 * 330 <= 2048 - 500
