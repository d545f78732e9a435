"""Trees and forests as P systems, after J. M. Sempere, "Decision Trees and Random Forests Modeling by using
P Systems" (19th International Conference on Membrane Computing, 2018)."""

from treegen.membrane.learning import learn
from treegen.membrane.plingua import to_plingua
from treegen.membrane.system import System
from treegen.membrane.translation import Classifier, translate

__all__ = ["Classifier", "System", "learn", "to_plingua", "translate"]
