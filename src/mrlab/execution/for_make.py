"""What `make` runs to build a folder of sources. Ninja has built the kit's parts by then.

Arguments: the build folder, the folder of sources, the folder for the two programs, and perhaps a
flag such as -O2.
"""

import asyncio
import contextlib
import filecmp
import shutil
import sys
import tempfile
from pathlib import Path

from mrlab.base.causes import Failure
from mrlab.base.errors import GraderError
from mrlab.execution import sandbox, submission
from mrlab.execution.build import Additions, Builder
from mrlab.execution.kit_build import KitBuild
from mrlab.execution.launcher import Launcher


async def build(build_folder: Path, sources: Path, output: Path, optimise: str = "") -> None:
    work = submission.load(sources)
    additions = Additions(optimised=dict.fromkeys(work.sources, optimise))
    with contextlib.ExitStack() as stack:
        folder = tempfile.TemporaryDirectory(prefix="mrlab-", dir="/tmp")
        scratch = Path(stack.enter_context(folder)).resolve()
        # The same sandbox as ./test-mr.sh has, so that the compiler sees the same files.
        box = sandbox.choose(sandbox.OWN_CODE, scratch)
        builder = Builder(stack.enter_context(Launcher(box)), box, scratch, KitBuild(build_folder))
        programs = await builder.build(work, additions=additions)
        print(await builder.warnings(work, optimise), end="", file=sys.stderr)
        output.mkdir(exist_ok=True)
        for program in (programs.coordinator, programs.worker):
            place = output / program.name
            if not place.exists() or not filecmp.cmp(program, place, shallow=False):
                place.unlink(missing_ok=True)  # A program that is running cannot be overwritten.
                shutil.copy(program, place)


if __name__ == "__main__":
    try:
        asyncio.run(build(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), *sys.argv[4:]))
    except Failure as failure:
        sys.exit(f"{failure.seen}\n{failure.excerpt}")
    except (GraderError, OSError) as error:
        sys.exit(f"mrlab: {error}")
    except KeyboardInterrupt:
        sys.exit("mrlab: interrupted")
