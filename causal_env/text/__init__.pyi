from .text_agent import TextAgent as TextAgent
