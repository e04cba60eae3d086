"""Pure graph functions: partial DAGs, equivalence classes, readings, diagrams and hedges."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
