"""From a model to a C header, with its size known beforehand."""
