"""The command line of main/mrlab."""

import argparse
import asyncio
import signal
import sys
import traceback

from mrlab.causes import Failure, GraderError
from mrlab.commands import audit, demo, test
from mrlab.text import printable

COMMANDS = {"test": test, "demo": demo, "audit": audit}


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
    except (GraderError, Failure, OSError) as error:
        problem = str(error)
    except Exception:
        traceback.print_exc()
        problem = "this is a fault in the grader, and says nothing about the submission"
    print(f"mrlab: {printable(problem)}", file=sys.stderr)
    return 2
