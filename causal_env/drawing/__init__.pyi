from .picture import Picture as Picture
from .picture import draw as draw
from .picture import legend_handles as legend_handles
from .picture import save as save
from .picture import to_rgb as to_rgb
