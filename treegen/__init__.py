"""Turn a table of examples into an Arduino sketch that is checked to do what the model does."""

from treegen.model import services

TYPE_CHECKING = False  # importing `typing` takes some milliseconds, in which Ctrl-C could not be caught
if TYPE_CHECKING:
    from typing import Any

# Names load on first use, so that `import treegen` and `treegen --help` are instant.
_HOMES = {
    "DecisionTree": "builder",
    "DeviceError": "errors",
    "InputError": "errors",
    "Model": "model.model",
    "evaluate": "experiments",
    "from_file": "interop.importers",
    "from_sklearn": "interop.importers",
    "generate": "device.export",
    "load": "model.file",
    "read_table": "data.read.tables",
    "train": "learn",
    "validate": "device.validate",
    "write_project": "device.project",
    **{f"{kind}Classifier": "interop.estimators" for kind in ("AQ15", "ID3", "Rules")},
    **{
        kind + task: "interop.estimators"
        for kind in ("Boost", "Budget", "Forest", "Tree")
        for task in ("Classifier", "Regressor")
    },
    **dict.fromkeys(("Discretizer", "ReductSelector"), "interop.transformers"),
}
_PACKAGES = ("membrane", "rough")
__all__ = [*_HOMES, *_PACKAGES]

services.PROVIDERS.update(
    save="treegen.model.file:save",
    plot="treegen.views.plot:plot",
    explain="treegen.views.plot:explain_row",
    report="treegen.views.report:write_report",
    text="treegen.views.text.trees:model_text",
)


def __getattr__(name: str) -> "Any":
    import importlib

    if name in _PACKAGES:
        return importlib.import_module(f"treegen.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"treegen.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'treegen' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
