"""What an episode is for: what is handed in, how it is judged, and what is logged.

Each goal is one module here, named as scenarios name it. Goals read the truth, so agents know a
goal only through their `Task`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
