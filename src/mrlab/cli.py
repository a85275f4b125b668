"""The command line of main/mrlab."""

import argparse
import asyncio
import importlib
import signal
import sys
import traceback
from pathlib import Path

from mrlab.base.causes import Failure
from mrlab.base.errors import GraderError
from mrlab.base.text import printable
from mrlab.base.version import kit_version

# Each module in a layer's `commands` folder is a command. It has `add_arguments(parser)` and
# `async run(arguments)`. A student's copy has fewer layers, and so fewer commands.
COMMANDS = {
    file.stem.replace("_", "-"): f"mrlab.{file.parts[-3]}.commands.{file.stem}"
    for file in sorted(Path(__file__).parent.glob("*/commands/[a-z]*.py"))
}


async def _run_until_signalled(arguments: argparse.Namespace) -> int:
    # Cancelling unwinds through every `finally`, which is where processes are ended.
    task = asyncio.ensure_future(arguments.run(arguments))
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    status: int = await task
    return status


def main() -> int:
    parser = argparse.ArgumentParser(prog="mrlab", description="The MapReduce lab's tools.")
    version = f"mrlab {kit_version()}"
    parser.add_argument("--version", action="version", version=version)
    choices = parser.add_subparsers(metavar="COMMAND", required=True)
    named = [name for name in sys.argv[1:2] if name in COMMANDS]
    for name in named or COMMANDS:  # Importing them all takes time.
        module = importlib.import_module(COMMANDS[name])
        command = choices.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(run=module.run)
        command.add_argument("--version", action="version", version=version)
        module.add_arguments(command)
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


if __name__ == "__main__":
    sys.exit(main())
