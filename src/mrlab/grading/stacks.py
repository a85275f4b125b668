"""Reads the stacks that src/runtime/stack_report.cc prints, and asks a stuck process for one."""

import asyncio
import contextlib
import re
import signal
import struct
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psutil

from mrlab.execution.launcher import Process
from mrlab.execution.submission import Submission
from mrlab.grading import clues
from mrlab.grading.clues import Clue
from mrlab.grading.players import Host
from mrlab.harness.places import Places

SETTING = "MRLAB_STACKS"
STACK = re.compile(r"\x1e(crash|throw|stuck|progress)((?: [0-9a-f]{1,8})*)$\n?", re.MULTILINE)
PROGRESS = "\x1eprogress"  # A long check prints this line, to show that it is not stuck.
HANDLER_FAILED = "exception while handling "  # src/kit/rpc/server.cc prints this.
HEADINGS = {
    "crash": "It crashes here:",
    "throw": "The exception is thrown here:",
    "stuck": "It is stuck here:",
}
LAST_WORDS = {
    "without an active exception": "Call join() on each std::thread before it is destroyed.",
    "_M_range_check": "The index of at() must be less than size(). reserve() adds no elements.",
    "map::at": "That key is not in the map. at() throws for it, and only [] adds it.",
    "bad optional access": "Test the optional with `if` before you call value().",
    "stoi": "std::stoi throws unless its text starts with a number.",
    "Assertion `": "That assert is false. Which of its values is not what you expect?",
}


def without_stacks(printed: str) -> str:
    return STACK.sub("", printed)


def last_stack(printed: str) -> re.Match[str] | None:
    """The one that may have ended the process: only its last words come after it."""
    found = [*STACK.finditer(printed)]
    return found[-1] if found and printed.count("\n", found[-1].end()) <= 3 else None


async def explain(
    host: Host, program: Path, work: Submission, printed: str, failed: bool
) -> Clue | None:
    """Says where a process came to harm. `failed` says whether it has ended with an error."""
    found = list(STACK.finditer(printed))
    in_handler = [s for s in found if printed.startswith(HANDLER_FAILED, s.end())]
    fatal = [s for s in found if s[1] in ("crash", "stuck")]
    uncaught = [last] if failed and (last := last_stack(printed)) else []
    for stack in [*in_handler[:1], *fatal[-1:], *uncaught]:
        if stack[1] in HEADINGS and (places := await _places(host, program, work, stack[2])):
            if stack in in_handler:
                error = printed[stack.end() :].partition("\n")[0]
                advice = "Fix that first. The caller gets only the status `error`."
                return clues.at(f"There is an {error}", places, work, advice)
            cures = (cure for words, cure in LAST_WORDS.items() if words in printed[-2000:])
            return clues.at(HEADINGS[stack[1]], places, work, next(cures, ""))
    return None


async def _places(host: Host, program: Path, work: Submission, numbers: str) -> list[str]:
    site = b"".join(struct.pack("=I", int(number, 16)) for number in numbers.split())
    folder = Path(tempfile.mkdtemp(dir=host.scratch))
    with contextlib.closing(Places(host.launcher, program, folder, work)) as places:
        return (await places.find([site]))[site]


@dataclass(frozen=True)
class Usage:
    seconds: float = 0  # Of processor time, so that a busy machine does not count.
    memory: int = 0


def usage(process: Process) -> Usage:
    seconds, memory = 0.0, 0
    for member in _family(process):
        with contextlib.suppress(psutil.Error):
            seconds += sum(member.cpu_times()[:2])
            sizes = member.memory_info()
            memory += sizes.rss - sizes.shared  # A mapped input file takes no memory for long.
    return Usage(seconds, memory)


async def await_stack(process: Process, program: Path) -> None:
    """Has it print a "stuck" stack. It then goes on."""
    before = process.printed
    for member in _family(process):
        with contextlib.suppress(psutil.Error):
            if member.name() == program.name[:15]:  # And not the sandbox's own process.
                member.send_signal(signal.SIGXCPU)
    for _ in range(400):
        if (
            process.status is not None
            or "\x1estuck" in process.output[before - process.printed - 1 :]
        ):
            return
        await asyncio.sleep(0.005)


def _family(process: Process) -> list[psutil.Process]:
    with contextlib.suppress(psutil.Error):
        if process.status is None:  # After that, its id may be somebody else's.
            top = psutil.Process(process.pid)
            return [top, *top.children(recursive=True)]
    return []
