from .env import CausalLabEnv as CausalLabEnv
from .episode import Log as Log
from .episode import play as play
from .episode_setup import Setup as Setup
from .episode_setup import set_up as set_up
from .from_python import scenario_from as scenario_from
from .scenario import Scenario as Scenario
from .scenario import load_scenario as load_scenario
