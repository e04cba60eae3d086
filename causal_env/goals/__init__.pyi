from .goal import Goal as Goal
from .goal import Submission as Submission
from .measure import Measure as Measure
