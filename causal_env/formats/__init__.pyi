from .graph import GraphFile as GraphFile
from .graph import read_graph as read_graph
from .reading import read_table as read_table
from .table import Table as Table
