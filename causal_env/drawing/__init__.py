"""The one picture of a graph.

A `picture` says what to show. Its `arrangement` gives each part a look, and the place that `layout`
finds for it. Matplotlib then draws that or, for the report's page, an `svg_sheet` does. A `sketch`
is what a results store keeps of a world, to make pictures from later.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
