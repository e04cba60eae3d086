from .export import export_table as export_table
from .markup import to_latex as to_latex
from .markup import to_markdown as to_markdown
from .plots import plot_pairwise as plot_pairwise
from .plots import plot_recovery as plot_recovery
from .plots import plot_sweep as plot_sweep
from .plots import plot_tradeoff as plot_tradeoff
from .storyboard import plot_episode as plot_episode
