"""The ``causal-env`` command: one module a subcommand, each with a function ``command``."""

import importlib
import io
import signal
import sys
from typing import Annotated

import typer

from causal_env.errors import InputError

COMMANDS = (
    "run",
    "play",
    "serve",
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
    epilog="Start with: causal-env run. For a command's options: causal-env COMMAND --help.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in COMMANDS:
    command = importlib.import_module(f"causal_env.cli.{name.replace('-', '_')}").command
    # Left to find the summary itself, typer cuts it to one line of the terminal.
    app.command(name, short_help=(command.__doc__ or "").partition("\n")[0])(command)


@app.callback(invoke_without_command=True)
def _program(
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    if version:
        from importlib import metadata

        print(f"causal-env {metadata.version('causal-env')}")
        raise typer.Exit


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
