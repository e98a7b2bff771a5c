"""The `pet-alzheimer` command. Each sub-command imports what it needs only when it runs."""

import argparse
import gc
import sys
from collections.abc import Sequence

from ..domain.notices import SIMULATED_NOTICE
from ..runtime.errors import Refusal
from ..runtime.version import __version__
from .commands import analyse, calibrate, cohort, normals, simulate, train


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "pet-alzheimer",
        description="Classifies and measures brain PET scans.",
        epilog=f"{SIMULATED_NOTICE.replace('The model', 'Each bundled model')} "
        "Exit codes: 0 all done, 1 something was refused or failed, 2 wrong call.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (analyse, normals, calibrate, simulate, cohort, train):
        module.add_commands(commands)
    # Slicer keeps `--help` for itself.
    helper = commands.add_parser("help", help="show this, or a command's help")
    helper.add_argument("command", nargs="?", choices=list(commands.choices))

    def show_help(arguments: argparse.Namespace) -> int:
        commands.choices.get(arguments.command, parser).print_help()
        return 0

    helper.set_defaults(run=show_help)
    return parser


def run() -> int:
    """As a program of its own. Walking torch's million objects for garbage would slow a short command."""
    gc.set_threshold(200_000)
    try:
        return main()
    finally:
        gc.freeze()


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments = parser.parse_args(argv)
    try:
        return arguments.run(arguments)
    except argparse.ArgumentError as error:
        parser.error(str(error))
    except (Refusal, OSError) as error:
        print(f"pet-alzheimer: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("pet-alzheimer: stopped.", file=sys.stderr)
    return 1
