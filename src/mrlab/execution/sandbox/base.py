"""What every sandbox is asked for, and the one that confines nothing."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Command = Sequence[str | Path]
TEMPORARY = ".tmp"
# Comes first, or the environment of the sandbox's own programs would show in /proc.
EMPTY_ENVIRONMENT = ("env", "-i", "PATH=/usr/bin:/bin")

# The last step before a program starts writes to its standard input, which leads to the launcher,
# and closes it. So the launcher knows that the sandbox worked, whatever the program then prints.
ANNOUNCE = (
    '[ -x "$0" ] || { echo "$0 is missing, or may not be run"; exit 127; }; '
    'echo >&0 && exec "$@" </dev/null'
)


@dataclass(frozen=True)
class Access:
    """What one process needs. It starts in the first folder that it may write."""

    write: Sequence[Path]
    read: Sequence[Path] = ()
    environment: dict[str, str] = field(default_factory=dict)
    index: int = 0  # Processes that work together must each have their own.
    inherits: bool = False  # Whether it gets our environment too. Never for untrusted code.


@dataclass(frozen=True)
class Launch:
    """How to start a confined command. The Launcher does it."""

    command: Command
    before: Callable[[], None] | None = None  # To call in the child, before the command.
    descriptors: Sequence[int] = ()  # To pass to the child, and then close.


def temporary_folder(folder: Path) -> Path:
    """Makes the $TMPDIR of a process that works in `folder`.

    It lies inside that folder. Beside it, it would be another mount in some sandboxes, and a rename
    from one to the other would work only in the rest.
    """
    (folder / TEMPORARY).mkdir(exist_ok=True)
    return folder / TEMPORARY


class Sandbox:
    """This one confines nothing. It is for one's own code."""

    name = "none"
    caveat = ""  # One line for the user, if it confines less than was asked for.

    def expose(self, file: Path) -> Path:
        """Returns a path at which confined processes can be allowed to read a file of ours."""
        return file

    def wrap(self, command: Command, access: Access) -> Launch:
        settings = (f"{name}={value}" for name, value in access.environment.items())
        env = ["env", *([] if access.inherits else ["-i"]), *settings]
        path = access.environment.get("PATH")
        program = shutil.which(command[0], path=path) or command[0]
        return Launch(["/bin/sh", "-c", ANNOUNCE, program, *env, *command])

    def status(self, status: int) -> int:
        """Turns the exit status of a wrapped command into that of the command itself."""
        return status

    def show(self, folder: Path) -> None:
        """Lets confined processes read a folder of libraries, but for what is closed off."""

    def close_off(self, folder: Path) -> None:
        """Sees to it that confined processes cannot read this folder."""

    def close(self) -> None:
        """Undoes what it did to the machine. Call it when all confined processes have ended."""
