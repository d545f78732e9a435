import json

import numpy as np
import pytest

import treegen
from tests.random_networks import random_network
from treegen.codegen.probes.rows import probe_rows
from treegen.data.input_types import INPUT_TYPES
from treegen.errors import InputError
from treegen.model.file import fingerprint
from treegen.model.network import Network, Scaling, Stage, Unit, scaled_inputs
from treegen.views import facts
from treegen.views.text.explain import explain
from treegen.views.text.trees import model_text


def test_a_safe_lead_skips_the_later_stages():
    nothing = Unit((), (), 0)
    first = Stage((), (Unit((0,), (8,), 0), nothing), 20)
    second = Stage((Unit((0,), (-8,), 2),), (nothing, Unit((1,), (4,), 0)), 0)
    network = Network((Scaling(0, 1, 100),), (first, second), 3)
    totals = network.totals(np.array([[60.0], [52.0], [30.0], [900.0]]), INPUT_TYPES["int16"])
    assert totals.tolist() == [[20, 0], [4, 6], [-40, 0], [127, 0]]


@pytest.mark.parametrize("seed", range(6))
def test_a_network_is_saved_whole_and_can_be_shown(seed, tmp_path):
    model = random_network(seed)
    model.save(tmp_path / "m.json")
    loaded = treegen.load(tmp_path / "m.json")
    assert loaded.network == model.network
    assert fingerprint(loaded) == fingerprint(model) != fingerprint(random_network(seed + 5))
    rows = probe_rows(model)
    assert np.ptp(scaled_inputs(model.network.inputs, rows, model.input_type), axis=0).any()
    assert "hidden units" in model_text(model)
    assert "answered after stage" in explain(model, rows[0])
    assert set(np.flatnonzero(facts.importance(model))) <= set(model.used_inputs)


@pytest.mark.parametrize("damage", [{"shift": 9}, {"inputs": []}, {"stages": []}])
def test_a_damaged_network_is_refused(damage, tmp_path):
    path = tmp_path / "m.json"
    random_network(1).save(path)
    document = json.loads(path.read_text())
    document["network"] |= damage
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match="network"):
        treegen.load(path)
