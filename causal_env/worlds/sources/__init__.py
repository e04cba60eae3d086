"""Where worlds come from: one module for each kind of ``[world]`` table."""
