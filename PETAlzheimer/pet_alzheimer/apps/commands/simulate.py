"""`simulate`."""

import argparse

from ...domain.tracers import tracer_named
from .arguments import Commands, add_command, add_out, add_tracer, say, within

SEED_RANGE = (0, 2**32 - 1)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "simulate", simulate)
    add_tracer(parser, required=True)
    parser.add_argument(
        "--subjects", type=within(int, (1, 100_000)), required=True, metavar="N", help="a third of each class"
    )
    parser.add_argument("--seed", type=within(int, SEED_RANGE), default=0, metavar="S", help="default: 0")
    add_out(parser)


def simulate(arguments: argparse.Namespace) -> int:
    """write a cohort of simulated scans and its table"""
    from ...simulate.cohort import write_cohort

    table = write_cohort(tracer_named(arguments.tracer), arguments.subjects, arguments.seed, arguments.out)
    say(f"{arguments.subjects} simulated subjects, for research use only: {table}")
    return 0
