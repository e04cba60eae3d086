"""What samples say: effect estimators and beliefs, the toolkit of every agent."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
