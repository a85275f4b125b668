"""The command line of main/mrlab."""

import argparse
import asyncio
import signal
import sys
import traceback

from mrlab.causes import Failure, GraderError
from mrlab.commands import audit, checkpoints, demo, doctor, run, submit, test
from mrlab.text import printable

COMMANDS = {
    module.__name__.rpartition(".")[2]: module
    for module in (test, checkpoints, run, doctor, submit, demo, audit)
}


async def _run_until_signalled(arguments: argparse.Namespace) -> int:
    # Cancelling unwinds through every `finally`, which is where processes are ended.
    task = asyncio.ensure_future(COMMANDS[arguments.command].run(arguments))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    status: int = await task
    return status


def main() -> int:
    parser = argparse.ArgumentParser(prog="mrlab", description="The MapReduce lab's tools.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        )
    arguments = parser.parse_args()
    try:
        return asyncio.run(_run_until_signalled(arguments))
    except (asyncio.CancelledError, KeyboardInterrupt):
        problem = "interrupted"
    except Failure as failure:
        print(f"{printable(failure.seen)}\n{failure.excerpt}", file=sys.stderr)
        return 1
    except (GraderError, OSError) as error:
        problem = str(error)
    except Exception:
        traceback.print_exc()
        problem = "this is a fault in the grader, and says nothing about the submission"
    print(f"mrlab: {printable(problem)}", file=sys.stderr)
    return 2
