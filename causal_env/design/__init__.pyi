from .hedges.min_cost import InfeasibleError as InfeasibleError
from .hedges.min_cost import Plan as Plan
from .hedges.min_cost import min_cost_design as min_cost_design
from .hitting_set import HittingSet as HittingSet
from .hitting_set import cheapest_hitting_set as cheapest_hitting_set
