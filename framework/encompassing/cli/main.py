"""The `encompassing` command, which turns refusals into a message and exit status 2."""

import io
import logging
import sys
from typing import Any

import click

from encompassing import __version__
from encompassing.cli.listing import plugins
from encompassing.cli.output import tell
from encompassing.discovery.registry import registry
from encompassing.errors import EncompassingError


class _Shell(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        offered = [e.name for e in registry().entries.values() if e.kind == "command"]
        return sorted([*self.commands, *offered])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        entry = registry().entries.get(cmd_name)
        if entry is None or entry.kind != "command":
            return super().get_command(ctx, cmd_name)
        try:
            command: click.Command = entry.load()
        except EncompassingError as problem:
            tell(str(problem))
            return None
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (EncompassingError, OSError) as refusal:
            tell(f"Error: {refusal}")
        except MemoryError:
            tell("Error: the job ran out of memory. Use fewer items, rows or --jobs.")
        raise click.exceptions.Exit(2)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


@click.group(
    cls=_Shell, commands=[plugins], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__)
def main() -> None:
    """Test a latent-variable model when only part of it is seen."""
    # A console or pipe with a narrow code page must not lose the result to one character.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    notices = logging.getLogger("encompassing")
    notices.setLevel(logging.INFO)
    notices.handlers = [_Notices()]
