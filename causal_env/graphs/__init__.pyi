from .diagram import Diagram as Diagram
from .diagram import project_latents as project_latents
from .intervention_sets import minimal_sets as minimal_sets
from .intervention_sets import possibly_optimal_sets as possibly_optimal_sets
from .partial_dag import PartialDAG as PartialDAG
from .readings import Readings as Readings
from .readings import d_separated as d_separated
