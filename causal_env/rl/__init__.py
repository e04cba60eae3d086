"""Reinforcement learning: train a policy that only chooses, then enter it in a tournament."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
