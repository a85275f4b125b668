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
    COMPILE_ERROR = None, "Fix the first error first: the others may follow from it."
    STUB = None, "`make checkpoints` takes you through them in order, with docs/lab.md."
    LIMIT = None, "Is there a loop that never ends? docs/lab.md lists the limits."
    ENDLESS_LOOP = None, "What should end that loop? Does anything inside the loop change it?"
    NOT_REACHED = None, "Fix the other failures first. Does the job keep rules 1 to 5?"
    NO_CONTACT = 6, "Do both programs use the endpoint in their options?"
    CRASH = 13, "Look for an index out of range, a null pointer or an empty std::optional."
    SANITIZER = 13, "Who else uses that memory, and for how long does it live?"
    GAVE_UP = (
        6,
        "Read the error that the process printed. If it is about a file, did another attempt"
        " delete that file, overwrite it, or never write it?",
    )

    REDUCE_TOO_EARLY = 1, "When does a map task count as done? Can one be counted twice?"
    NEVER_STARTED = (
        1,
        "Does the coordinator make one map task for each input, and --reducers reduce tasks?"
        " Does each task's number reach the worker?",
    )
    WRONG_INPUT = 1, "Does map get the file's name as given, and its contents unchanged?"
    WRONG_PARTITION = (
        2,
        "Does each key go to kit::ihash(key) % reducers? Is each partition kept apart from the"
        " others?",
    )
    NO_INTERMEDIATE_FILES = 2, "Does a map task leave its output in or below the current folder?"
    WRONG_FILE = 3, "Which reduce task gets a key, and which number goes in its file's name?"
    MISSING_KEYS = 3, "Follow one such key from map to the output. Where could it be dropped?"
    MISSING_FILE = 3, "Does every reduce task leave a file, and does nothing remove it?"
    EMPTY_OUTPUT = (
        3,
        "Does reduce open the files that map wrote? Does its task say how many maps there are?",
    )
    CHANGED_KEY = 3, "Which bytes does your code, or your file format, treat as special?"
    DOUBLED_KEYS = 3, "Could one key reach reduce twice, or one file be written to twice?"
    WRONG_VALUES = 3, "Does each value that map emits reach reduce once, and unchanged?"
    STRAY_LINES = 3, "Is each line just a key, a space, and what reduce returned?"

    NOT_DISTRIBUTED = (
        4,
        "Workers must share the job. Does the coordinator give each one a different task, and"
        " remember which tasks are done?",
    )
    NOT_PARALLEL = 4, "What does the coordinator tell a worker while another one is busy?"
    TWO_TASKS = 4, "A worker holds one task at a time. Does it ask again before it has finished?"
    NO_REPLY = (
        4,
        'If a handler is blocked, no other request can be served. Reply "wait" instead of waiting.',
    )
    WORKER_STUCK = 4, "What does that worker wait for between its task and its report?"
    NEVER_DONE = (
        4,
        "Does the worker report each task, and does the coordinator then mark that task as done?",
    )
    SLOW_TO_ASK = 4, "How long can an idle worker's pause become? It must ask at least every 5 s."
    REPEATED_WHEN_DONE = 4, "What happens when the time is up for a task that has been reported?"
    REPEATED_TOO_SOON = 5, "Does each attempt get the whole of --task-timeout, from its own start?"
    NOT_REPEATED = 5, "Does every attempt at every kind of task time out, after --task-timeout?"

    COORDINATOR_LEFT_EARLY = (
        6,
        "When does a task count as done? Could a report come before its files are committed, come"
        " twice, or be taken for another task's?",
    )
    WORKER_LEFT_EARLY = 6, "Having nothing to do, or getting no reply, is not the end of the job."
    COORDINATOR_STAYS = 6, "What is the coordinator still waiting for? Will that always happen?"
    WORKER_STAYS = 6, "How does a worker learn that the job is over, and what does it do then?"
    EXIT_STATUS = 6, "The end of the job is not an error, and nor is a coordinator that is gone."

    PARTIAL_OUTPUT = 8, "Write a temporary file, close it, and then rename it: a rename is atomic."
    STRAY_OUTPUT = 8, "What would `cat mr-out-*` print at this moment?"
    SHARED_TEMPORARY = 9, "Two attempts at one task can run at once. Which files do both write?"
    FALSE_SUCCESS = 11, "What does a task do about a file that it cannot read or write?"
    SPINNING = 12, "Does a worker sleep between being told to wait and asking again?"
    OUTLIVED_COORDINATOR = 12, "A call that says `gone` is not worth a retry. What happens then?"

    # docs/challenges.md has these rules.
    SLOW_JOB = 14, "While the slow worker holds the last task of a phase, what do the others do?"
    TOO_MANY_BACKUPS = 15, "Which tasks are worth a backup? Does a task remember that it has one?"
    WORK_FORGOTTEN = 17, "Is the task safe in a file before the reply leaves? Does it stay there?"
    BIG_SHUFFLE = 18, "Does a map task combine its pairs, so that it writes each key only once?"
    IDLE_CALLS = 19, "Does the coordinator keep an idle worker's request, and for how long?"
    SLOW_START = (
        20,
        "When does the coordinator look at the requests that it keeps? Could it answer one whose"
        " caller has already timed out?",
    )
    SHARED_MAP_OUTPUT = 21, "Is map output written only to options.local_folder, and read by RPC?"
    MAPS_NOT_REDONE = 22, "How does the coordinator learn that a finished map's output is gone?"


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
    Cause.MISSING_FILE,
    Cause.FALSE_SUCCESS,
    Cause.COORDINATOR_STAYS,
    Cause.EXIT_STATUS,
}


class Failure(Exception):
    """The submission broke a rule."""

    def __init__(
        self, cause: Cause, seen: str, excerpt: str = "", process: int | None = None
    ) -> None:
        super().__init__(seen)
        self.cause = cause
        self.seen = seen  # What happened, in a sentence or a few.
        self.excerpt = excerpt  # What a compiler or a process printed.
        self.event: int | None = None  # Which event of the job broke the rule, if one did.
        self.process = process  # Or else, which process failed to do something.
        self.question = ""  # In place of the cause's, if the test knows a better one.
        self.is_slip = False  # Whether a mistake in C++ was found behind it, and its line.
