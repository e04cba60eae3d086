from .metrics import FinishedEpisode as FinishedEpisode
from .metrics import Truth as Truth
from .statistics import compare as compare
from .statistics import leaderboard as leaderboard
from .statistics import pairwise as pairwise
from .statistics_curves import recovery_curves as recovery_curves
