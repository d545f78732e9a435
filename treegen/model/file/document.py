"""A model as the JSON object of its file. That object has the fields of `Model` and of its `Schema`."""

from __future__ import annotations

import dataclasses
from typing import Any

import msgspec

from treegen.data.table import Schema
from treegen.model.file.arrays import Record, require
from treegen.model.file.checks import check_fields, check_totals, check_working
from treegen.model.file.records import from_record, record_fields, to_record
from treegen.model.file.trees import RulesRecord, TreeReader, TreeRecord, pack_rules, pack_tree
from treegen.model.model import Model
from treegen.model.rule_trees import rule_trees

USERS_ROWS = ("holdout", "held_samples")  # these fields never go into a model file
MODEL_FIELDS = record_fields(Model, skipped=("schema", "trees", "rules", *USERS_ROWS))
SCHEMA_FIELDS = record_fields(Schema)
TREE_FIELDS: list[Any] = [("rules", RulesRecord | None, None), ("trees", list[TreeRecord] | None, None)]
Document = msgspec.defstruct(
    "Document", MODEL_FIELDS + SCHEMA_FIELDS + TREE_FIELDS, bases=(Record,), kw_only=True
)


def pack_model(model: Model) -> dict[str, Any]:
    fields = {name: to_record(getattr(model, name)) for name, *_ in MODEL_FIELDS}
    fields |= {name: to_record(getattr(model.schema, name)) for name, *_ in SCHEMA_FIELDS}
    if model.rules:
        fields["rules"] = pack_rules(model.rules)
    else:
        fields["trees"] = [pack_tree(tree, model.schema, model.input_type) for tree in model.trees]
    return msgspec.to_builtins(Document(**fields))


def unpack_model(fields: dict[str, Any]) -> Model:
    document: Any = msgspec.convert(fields, Document, strict=False)  # not strict, so that "inf" is a number
    schema = Schema(**{name: from_record(getattr(document, name)) for name, *_ in SCHEMA_FIELDS})
    values = {name: from_record(getattr(document, name)) for name, *_ in MODEL_FIELDS}
    model = Model(schema=schema, trees=(), **values)
    check_fields(model)

    reader = TreeReader(schema, model.input_type, len(model.derived), len(model.bias))
    if document.rules is None:
        require(document.trees is not None, "trees", "be present")
        model = dataclasses.replace(model, trees=tuple(map(reader.tree, document.trees)))
    else:
        rules = reader.rules(document.rules)
        model = dataclasses.replace(model, rules=rules, trees=rule_trees(schema, rules))
    check_totals(model)
    check_working(model)
    return model
