"""Plots, tables and the HTML page of a tournament.

`boards` sums up a study. A board, a `summary` and a comparison each become a `tables.TextTable`,
which `terminal` and `markup` write out.

`plots`, `sweeps` and `storyboard` draw in one `style`. `page_plots` chooses among their figures
for the `page`, whose files go into a `folder`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
