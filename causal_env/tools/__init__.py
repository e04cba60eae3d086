"""The lab as tool calls, for language models.

`table` lists the tools. Each works on a `visit`, which is one episode. The `desk` checks calls and
hands out visits, for `mcp_server` and `inspect_task` alike, and `served_study` stores them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
