from .policy_agent import PolicyAgent as PolicyAgent
from .policy_agent import RandomPolicy as RandomPolicy
from .saved_policy import SavedPolicy as SavedPolicy
from .wrapper import ChoiceWrapper as ChoiceWrapper
