"""Plots, tables and the HTML page of a tournament.

Tables start as `boards`, which `terminal`, `notebook`, `markup` and `page` each write out.

Plots start as plain data: `charts` for curves and points, and `stories` for an episode's steps.
`painting` draws those with matplotlib, and `page_svg` draws them faster without it. `page_plots`
chooses the page's plots, and `plots` and `storyboard` hold the functions that users call.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
