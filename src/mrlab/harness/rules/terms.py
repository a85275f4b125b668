"""What a test holds a job to."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from mrlab.base.causes import Failure
from mrlab.harness.events import Event

GRACE = 5.5  # The 5 s of rules 4, 5, 6 and 12, and a little for us to see that they were kept.


@dataclass
class Terms:
    """Wrong output, a crash and a stall fail every test. The rest is judged only where asked."""

    rules: Collection[
        int
    ] = ()  # Exits are judged only if 6 is here, and atomic output only if 8 is.
    task_timeout: float = 10
    rpc_timeout: float = 2
    timeouts_expire: bool = False  # Whether some task is meant to time out.
    lossy: bool = False
    forbid_early_repeats: bool = False
    forbid_leaving: bool = False  # A worker that leaves early fails the test even without rule 6.
    may_fail: bool = False  # The job need not finish. It must only not seem to succeed.
    slack: float = 0  # Added to every deadline where time is real.
    # The test's own rules. Each is shown every event.
    checks: list[Callable[[Event], Failure | None]] = field(default_factory=list)
