from .advice import Advice as Advice
from .advisor import advise as advise
