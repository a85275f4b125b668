"""Jobs of other shapes, data of other kinds, and processes that start in other orders."""

from collections.abc import Iterable

from mrlab.harness import workloads
from mrlab.harness.job import Job
from mrlab.harness.workloads import Pair
from mrlab.scenarios.definition import scenario
from mrlab.scenarios.steps import run_undisturbed


@scenario("inputs", rules=[1], points=1)
async def one_of_each(job: Job) -> None:
    """One input and one reducer, with more workers than tasks.

    Where do the numbers of map and reduce tasks come from? Does anything need two of them?
    """
    await run_undisturbed(job, workloads.plain(job.rng, maps=1, reducers=1))


@scenario("inputs", rules=[1], points=2, orders=2)
async def many_tasks(job: Job) -> None:
    """More than ten inputs, and more than ten reducers.

    Where do the numbers of map and reduce tasks come from? Could two files get one name?
    """
    maps, reducers = job.rng.randint(13, 15), job.rng.randint(12, 14)
    await run_undisturbed(job, workloads.plain(job.rng, maps, reducers))


@scenario("inputs", rules=[7], points=2)
async def empty_inputs(job: Job) -> None:
    """Some inputs are empty, and most reducers get no key.

    What happens to a file of no bytes, and to a partition with nothing in it?
    """
    files: dict[str, list[Pair]] = {
        "empty-1.txt": [],
        "in-0.txt": [(b"few", b"1"), (b"keys", b"2")],
        "in-1.txt": [(b"few", b"3")],
        "empty-2.txt": [],
    }
    await run_undisturbed(job, workloads.from_pairs(files, reducers=7))


async def run_with_pairs(job: Job, pairs: Iterable[Pair]) -> None:
    """Mixes the pairs into each of two plain inputs."""
    files = workloads.plain_pairs(job.rng, maps=2, reducers=3)
    for pair in pairs:
        for listed in files.values():
            listed.insert(job.rng.randint(0, len(listed)), pair)
    await run_undisturbed(job, workloads.from_pairs(files, reducers=3), workers=2)


def as_keys_and_values(texts: Iterable[bytes]) -> list[Pair]:
    return [pair for text in texts for pair in ((text, b"V"), (b"K", text))]


@scenario("inputs", rules=[7], points=2)
async def white_space(job: Job) -> None:
    """Keys and values hold spaces, tabs and line endings.

    How does the reader of an intermediate file know where a key or a value ends?
    """
    texts = [b"Two Words", b" Leading", b"Trailing ", b"A\tB", b"C\nD", b"E\r\n", b"F\r", b"\nG"]
    await run_with_pairs(job, as_keys_and_values(texts))


@scenario("inputs", rules=[7], points=2)
async def empty_strings(job: Job) -> None:
    """Some values are empty, and so is one key.

    Can your code, and your file format, tell an empty string from no string?
    """
    await run_with_pairs(job, [(b"", b"V"), (b"", b""), (b"K", b""), (b"K", b"V")])


@scenario("inputs", rules=[7], points=2)
async def binary_bytes(job: Job) -> None:
    """Keys and values hold NULs, quotes, backslashes and bytes that are not UTF-8.

    Does a string pass through a `const char*`, or a format with special characters, on its way?
    """
    texts = [
        b"Nul\0One",
        b"Nul\0Two",
        b"\0",
        b"\xff\xfe",
        b"Caf\xe9",
        b'"Q\\n\\',
        b"%s%n",
        b"1,2|3",
    ]
    texts += [b"Case", b"CASE", b"007", b"7", bytes(range(256))]
    await run_with_pairs(job, as_keys_and_values(texts))


@scenario("inputs", rules=[7], points=1, orders=1)
async def large_records(job: Job) -> None:
    """One key and one value are very long, and one key has thousands of values.

    Is there a buffer, a length or a count of a fixed size?
    """
    key, value = (job.rng.randbytes(size).hex().encode() for size in (35_000, 150_000))
    popular = [(b"Popular", b"%d" % number) for number in range(1500)]
    await run_with_pairs(job, [(key, b"V"), (key + b"2", b"V"), (b"K", value), *popular])


@scenario("inputs", rules=[1], points=1)
async def odd_names(job: Job) -> None:
    """Input names hold spaces, quotes and accents, and two differ only in their folder.

    Is an input's name ever taken apart, or used in the name of another file?
    """
    names = [
        "two words.txt",
        "one/same.txt",
        "two/same.txt",
        "-dash",
        "café, 'q' \"*\" %s",
        "n" * 250,
    ]
    pairs = workloads.plain_pairs(job.rng, len(names), reducers=3).values()
    await run_undisturbed(job, workloads.from_pairs(dict(zip(names, pairs, strict=True)), 3))


@scenario("inputs", rules=[10], points=1)
async def workers_first(job: Job) -> None:
    """The workers start before the coordinator, by more than their RPC timeout.

    What does a worker need from the coordinator before its first task?
    """
    job.prepare(workloads.plain(job.rng, maps=3, reducers=3), lossy=True)
    job.start_workers(2)
    await job.let_pass(3 * job.rpc_timeout)
    job.start_coordinator()
    await job.finish()


@scenario("inputs", rules=[4], points=1)
async def late_worker(job: Job) -> None:
    """A worker joins in the reduce phase, having seen no map.

    Does a worker rely on something that it learnt in an earlier task?
    """
    job.start(maps=3, reducers=3)
    reducing = job.hold("reduce", most=2)
    job.start_workers(1)
    await reducing
    job.start_workers(1)
    await reducing.catch(2)
    reducing.release_all()
    await job.finish()
