from .run import run_tournament as run_tournament
from .statistics import leaderboard as leaderboard
from .statistics import pairwise as pairwise
from .statistics_curves import recovery_curves as recovery_curves
from .storage.results import Results as Results
from .storage.results import load_results as load_results
