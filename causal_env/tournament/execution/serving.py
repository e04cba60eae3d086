"""The inside of a `WorkerProcess`: it runs generator functions, and sends back what they yield.

If it crashes or is stopped for time, the last thing that it sends is its stack, as text.
"""

import faulthandler
import os
import pickle
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from causal_env.errors import InputError
from causal_env.usercode.clock import clock

FINISHED = "finished"


def main() -> None:
    """Serve until the pipe closes."""
    inbox, outbox = _take_over_pipes()

    def send(message: object) -> None:
        outbox.write(pickle.dumps(message))
        outbox.flush()

    clock.announce = send
    sys.meta_path.insert(0, clock)
    with suppress(EOFError, BrokenPipeError):
        while True:
            function, arguments = pickle.load(inbox)
            try:
                for message in function(*arguments):
                    send(message)
                send(FINISHED)
            except InputError as error:
                send(error)


def _take_over_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Keep the standard streams for messages. What agents print goes to standard error."""
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    _point_at_devnull(0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    faulthandler.enable(outbox, all_threads=False)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1, outbox, all_threads=False, chain=True)
        os.register_at_fork(
            after_in_child=lambda: _point_at_devnull(inbox.fileno(), outbox.fileno())
        )
    return inbox, outbox


def _point_at_devnull(*descriptors: int) -> None:
    with Path(os.devnull).open("r+b") as nothing:
        for descriptor in descriptors:
            os.dup2(nothing.fileno(), descriptor)
