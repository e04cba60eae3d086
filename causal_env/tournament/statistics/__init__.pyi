from .comparison import compare as compare
from .standings import leaderboard as leaderboard
from .standings import pairwise as pairwise
