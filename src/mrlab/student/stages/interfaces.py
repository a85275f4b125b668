"""Explains a checkpoint that does not build. The student sees only files that they can open."""

import re

from mrlab.base.causes import Failure
from mrlab.execution.build import Additions, Builder
from mrlab.execution.submission import Submission

TASK_FUNCTIONS = """\
  worker.h:  void run_map_task(const kit::App& app, const Task& task);
             void run_reduce_task(const kit::App& app, const Task& task);"""
SCHEDULER = """\
  scheduler.h:  Scheduler(std::vector<std::string> files, int reducers,
                          std::chrono::milliseconds task_timeout);
                std::optional<Task> Scheduler::assign(TimePoint now);
                void Scheduler::report(const Task& task);
                bool Scheduler::done() const;"""
TASK = "  rpc.h:  struct Task, with the members kind, id, file, maps and reducers"
ONLY_MAIN = Additions({"checkpoints/main.cc": b"int main() {}\n"})


async def explain(builder: Builder, work: Submission, number: int, failure: Failure) -> str:
    """`failure` came from building checkpoint `number` together with the student's code."""
    if "checkpoints/" in failure.excerpt:
        try:
            await builder.program(work, "checkpoints", additions=ONLY_MAIN)
        except Failure as own:
            failure = own
        else:
            return _mismatch(work, number, failure.excerpt)
    return f"{failure.seen}\n{failure.excerpt}"


def _mismatch(work: Submission, number: int, said: str) -> str:
    needed, skip_to = (TASK_FUNCTIONS, 3) if number < 3 else (SCHEDULER, 7)
    errors = re.findall(r"(?:error: |(?=undefined reference))(.*)", said)
    return "\n".join(
        [
            f"{work.name} compiles, but this checkpoint cannot call it.",
            *(f"The compiler says: {error.replace('mr/', '')}" for error in errors[:1]),
            f"The checkpoint needs these in {work.name}, in namespace mr, with these exact names:",
            needed,
            TASK,
            f"If you changed them on purpose, run `make checkpoints FROM={skip_to}` to go on.",
        ]
    )
