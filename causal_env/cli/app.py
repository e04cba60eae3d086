"""The ``causal-env`` command: one module a subcommand, each with a function ``command``."""

import importlib
import io
import signal
import sys

import typer

from causal_env.errors import InputError

COMMANDS = (
    "run",
    "play",
    "list",
    "report",
    "compare",
    "export",
    "design",
    "advise",
    "new-agent",
    "check-agent",
)

app = typer.Typer(
    help="Simulated lab agents that buy interventions to learn what causes a response.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.callback()(lambda: None)
for name in COMMANDS:
    app.command(name)(importlib.import_module(f"causal_env.cli.{name.replace('-', '_')}").command)


def main() -> None:
    """Run the command line. Bad input exits with 2 and one message."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that a pipe cannot encode is no crash
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Until now Ctrl-C has ended the process at once; from here a command has things to save.
        if callable(signal.getsignal(signal.SIGINT)):
            signal.signal(signal.SIGINT, signal.default_int_handler)
        app(prog_name="causal-env")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
