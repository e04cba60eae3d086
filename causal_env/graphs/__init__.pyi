from .diagram import Diagram as Diagram
from .diagram import project_latents as project_latents
from .partial_dag import PartialDAG as PartialDAG
from .readings import Readings as Readings
from .readings import d_separated as d_separated
