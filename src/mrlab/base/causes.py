"""The symptoms that the grader can name, and the failure that carries one."""

from enum import Enum


class Cause(Enum):
    """Each has the rule that it breaks, and a question that leads to the bug but keeps the cure."""

    def __init__(self, rule: int | None, question: str) -> None:
        self.rule = rule
        self.question = question

    @property
    def label(self) -> str:
        """The stable name in results."""
        return self.name.lower().replace("_", "-")

    REFUSED = None, "`main/mrlab submit` makes a package that can be graded."
    COMPILE_ERROR = None, "Does `make` build it?"
    STUB = None, "`make checkpoints` takes you through them in order, with docs/lab.md."
    LIMIT = None, "Is there a loop that never ends? docs/lab.md lists the limits."
    NO_CONTACT = 6, "Do both programs use the endpoint in their options?"
    CRASH = 13, "What was that process doing last, and what was unusual about its input?"
    SANITIZER = 13, "Who else uses that memory, and for how long does it live?"
    GAVE_UP = 6, "The job could have finished. What did that process find, and who left it so?"

    REDUCE_TOO_EARLY = 1, "When does a map task count as done? Can one be counted twice?"
    NEVER_STARTED = (
        1,
        "Where do the numbers of tasks come from? Does a task arrive with its own number?",
    )
    WRONG_INPUT = 1, "Does map get the file's name as given, and its contents unchanged?"
    WRONG_PARTITION = (
        2,
        "Is it kit::ihash(key) % this job's reducers? Does each partition have files of its own?",
    )
    NO_INTERMEDIATE_FILES = 2, "Where does a map task leave its output?"
    WRONG_FILE = 3, "Which reduce task gets a key, and which number goes in its file's name?"
    MISSING_KEYS = 3, "Follow one such key from map to the output. Where could it be dropped?"
    MISSING_FILE = 3, "Does every reduce task leave a file, and does nothing remove it?"
    EMPTY_OUTPUT = 3, "Does reduce find what map left? Is each member in its MSGPACK_DEFINE_MAP?"
    CHANGED_KEY = 3, "Which bytes does your code, or your file format, treat as special?"
    DOUBLED_KEYS = 3, "Could one key reach reduce twice, or one file be written to twice?"
    WRONG_VALUES = 3, "Does each value that map emits reach reduce once, and unchanged?"
    STRAY_LINES = 3, "Is each line just a key, a space, and what reduce returned?"

    NOT_PARALLEL = 4, "What does the coordinator tell a worker while another one is busy?"
    TWO_TASKS = 4, "If that worker dies, how many tasks are lost with it?"
    NO_REPLY = 4, "Handlers run one at a time. What if one waits for what only another can do?"
    WORKER_STUCK = 4, "What does that worker wait for between its task and its report?"
    NEVER_DONE = 4, "Does each report arrive, and count? Is each member in its MSGPACK_DEFINE_MAP?"
    REPEATED_WHEN_DONE = 4, "What happens when the time is up for a task that has been reported?"
    REPEATED_TOO_SOON = 5, "When does a task's time start, and how long is it?"
    NOT_REPEATED = 5, "Does every attempt at every kind of task time out, after --task-timeout?"

    COORDINATOR_LEFT_EARLY = (
        6,
        "When does a task count as done? Could a report come too soon, twice, or about another?",
    )
    WORKER_LEFT_EARLY = 6, "Is having nothing to do, or getting no reply, the end of the job?"
    COORDINATOR_STAYS = 6, "What does the coordinator still wait for? Will that always come?"
    WORKER_STAYS = 6, "How does a worker learn that the job is over, and what does it do then?"
    EXIT_STATUS = 6, "Is the end of the job, or a coordinator that is gone, an error?"

    PARTIAL_OUTPUT = 8, "What would a reader of that file see at this moment?"
    STRAY_OUTPUT = 8, "What would `cat mr-out-*` print at this moment?"
    SHARED_TEMPORARY = 9, "Two attempts at one task can run at once. Which files do both write?"
    FALSE_SUCCESS = 11, "What does a reduce task do about a file that it cannot open?"
    SPINNING = 12, "What does a worker do between being told to wait and asking again?"
    OUTLIVED_COORDINATOR = 12, "Which outcomes can a call have, and which is worth trying again?"


# Many bugs end in these symptoms. What the failed test was trying says more of the rule at stake.
GENERAL_SYMPTOMS = {
    Cause.CRASH,
    Cause.GAVE_UP,
    Cause.MISSING_KEYS,
    Cause.DOUBLED_KEYS,
    Cause.CHANGED_KEY,
    Cause.WRONG_VALUES,
    Cause.STRAY_LINES,
    Cause.EMPTY_OUTPUT,
    Cause.REDUCE_TOO_EARLY,
    Cause.COORDINATOR_LEFT_EARLY,
    Cause.WORKER_LEFT_EARLY,
    Cause.EXIT_STATUS,
}


class Failure(Exception):
    """The submission broke a rule."""

    def __init__(self, cause: Cause, seen: str, excerpt: str = "") -> None:
        super().__init__(seen)
        self.cause = cause
        self.seen = seen  # What happened, in a sentence or a few.
        self.excerpt = excerpt  # What a compiler or a process printed.
