"""Where worlds come from: `kinds` lists a module for each kind of ``[world]`` table."""
