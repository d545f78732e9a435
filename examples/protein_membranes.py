"""Do two proteins interact? A decision tree as nested membranes, run one step at a time.

The tree follows J. M. Sempere, "Decision Trees and Random Forests Modeling by using P Systems" (CMC19, 2018),
who takes it from C. Kingsford and S. L. Salzberg, "What are decision trees?" (Nature Biotechnology, 2008).
The leaves under SF, and the one for SCL = no, are inferred: the slides do not show them.
"""

from treegen.data.input_types import INPUT_TYPES
from treegen.data.table import Column, Schema
from treegen.membrane import translate
from treegen.model.model import Model
from treegen.model.tree import TreeBuilder
from treegen.views.membrane_picture import plot_membranes
from treegen.views.membranes import system_text, trace_text

ATTRIBUTES = ["EC", "SF", "SCL", "GDL5"]
ROW = {"EC": "no", "SF": "yes", "SCL": "yes", "GDL5": "no"}
YES, NO = (1, 0), (0, 1)


def protein_model() -> Model:
    tree = TreeBuilder()

    def ask(node: int, attribute: str) -> tuple[int, int]:
        """A leaf for yes that answers YES, and one for no that answers NO. Either can be split in turn."""
        yes, no = tree.add(YES), tree.add(NO)
        tree.split(node, ATTRIBUTES.index(attribute), yes, no, levels=[0])
        return yes, no

    ec_yes, ec_no = ask(tree.add(NO), "EC")
    ask(ec_yes, "SF")
    scl_yes, _ = ask(ec_no, "SCL")
    ask(scl_yes, "GDL5")
    inputs = tuple(Column(name, ("yes", "no")) for name in ATTRIBUTES)
    schema = Schema(inputs, Column("interaction", ("YES", "NO")))
    return Model("protein", "tree", schema, INPUT_TYPES["uint8"], (tree.build(),), (0, 0))


if __name__ == "__main__":
    model = protein_model()
    classifier = translate(model)
    steps = list(classifier.run(model.encode(ROW)[0]))
    print(system_text(classifier.system), trace_text(steps), sep="\n\n")
    plot_membranes(steps[1], "protein.png", model.name)
    model.save("protein.json")
    print("\nWrote protein.png and protein.json")
