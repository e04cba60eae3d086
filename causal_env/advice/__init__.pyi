from .advisor import advise as advise
from .findings import Advice as Advice
