from .metrics import FinishedEpisode as FinishedEpisode
from .metrics import Truth as Truth
from .statistics.comparison import compare as compare
from .statistics.curves import recovery_curves as recovery_curves
from .statistics.standings import leaderboard as leaderboard
from .statistics.standings import pairwise as pairwise
