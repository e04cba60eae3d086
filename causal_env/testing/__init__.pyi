from .checker import check_agent as check_agent
from .checker import run_checks as run_checks
