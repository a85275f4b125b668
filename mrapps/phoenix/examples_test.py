"""Each example against the most naive version of itself, on seeded inputs."""

import ctypes
import re
import statistics
import struct
import subprocess
from collections import Counter
from pathlib import Path
from random import Random

import pytest

BIN = Path(__file__).resolve().parents[2] / "build" / "bin"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(example, *arguments):
        """Returns its lines, which must not depend on threads or chunks."""
        command = [BIN / f"phoenix-{example}", *map(str, arguments)]
        output = subprocess.check_output([*command, "--threads=1"], text=True)
        other = subprocess.check_output([*command, "--threads=5", "--chunk-bytes=301"], text=True)
        assert other == output
        return output.splitlines()

    return run


def rand(count, below):
    libc = ctypes.CDLL(None)
    libc.srand(1)
    return [libc.rand() % below for _ in range(count)]


def rows_of(cells, width):
    return [cells[at : at + width] for at in range(0, len(cells), width)]


def bitmap(width, height, pixels, bits=24, compression=0):
    fields = (b"BM", 0, 60, 40, width, height, 1, bits, compression)
    rows = (row + b"\xff" * (-len(row) % 4) for row in rows_of(pixels, 3 * abs(width)))
    return struct.pack("<2sI4xIIiiHHI26x", *fields) + b"".join(rows)


@pytest.mark.parametrize("length", [0, 1, 30_000])
def test_word_count(run, length):
    text = bytes(Random(1).choices(b"aAbZz'' \r\n`@[{\xe9\x001", k=length)) + b"x" * length
    Path("in").write_bytes(text)
    counts = Counter(re.findall(rb"[A-Z][A-Z']*", text.upper()))
    top = sorted(counts, key=lambda word: (-counts[word], word))[:10]
    expected = [f"{word.decode()} {counts[word]}" for word in top]
    assert run("word-count", "in") == [
        *expected,
        f"distinct {len(counts)}",
        f"total {counts.total()}",
    ]


@pytest.mark.parametrize(("width", "height", "levels"), [(1, 1, 256), (33, -70, 256), (302, 90, 2)])
def test_histogram(run, width, height, levels):
    pixels = bytes(Random(2).choices(range(levels), k=3 * width * abs(height)))
    Path("in").write_bytes(bitmap(width, height, pixels))
    assert run("histogram", "in") == [
        f"{colour} {level} {pixels[channel::3].count(level)}"
        for channel, colour in enumerate(["blue", "green", "red"])
        for level in range(256)
    ]


@pytest.mark.parametrize(
    "data", [Random(3).randbytes(20_002), b"\x80\x80" * 300_000 + b"\1\2"], ids=len
)
def test_linear_regression(run, data):
    Path("in").write_bytes(data)
    xs, ys = zip(*struct.iter_unpack("bb", data), strict=True)
    found = dict(line.split() for line in run("linear-regression", "in"))
    ones = [1] * len(xs)
    terms = {"SX": (xs, ones), "SY": (ys, ones), "SXX": (xs, xs), "SYY": (ys, ys), "SXY": (xs, ys)}
    for name, (a, b) in terms.items():
        assert int(found[name]) == sum(map(int.__mul__, a, b))
    line = [float(found["slope"]), float(found["intercept"])]
    assert line == pytest.approx(list(statistics.linear_regression(xs, ys)))
    assert float(found["r2"]) == pytest.approx(statistics.correlation(xs, ys) ** 2)


def test_a_vertical_line_has_no_slope(run):
    Path("in").write_bytes(b"\1\2\1\3")
    assert run("linear-regression", "in")[-1].startswith("no line fits")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_string_match(run, ending):
    pool = ["ferrari", "ferrari ", "fexxxxi", "howareyou", "", "é", "y" * 5000]
    lines = ["ferrari", *Random(4).choices(pool, k=500)]
    Path("in").write_bytes(ending.join(lines).encode("utf-8-sig"))
    for words in [[], ["é", "y" * 5000, "absent", "é"]]:
        wanted = words or ["Helloworld", "howareyou", "ferrari", "whotheman"]
        assert run("string-match", "in", *words) == [f"{w} {lines.count(w)}" for w in wanted]


@pytest.mark.parametrize(("count", "clusters", "dimensions"), [(1, 1, 1), (5, 9, 2), (1100, 4, 5)])
def test_kmeans(run, count, clusters, dimensions):
    drawn = rows_of(rand((count + clusters) * dimensions, 1000), dimensions)
    points, means = drawn[:count], drawn[count:]

    def nearest(point):
        distances = [sum((a - b) ** 2 for a, b in zip(point, mean, strict=True)) for mean in means]
        return distances.index(min(distances))

    rounds, before = 1, None
    while (now := [nearest(point) for point in points]) != before:
        rounds, before = rounds + 1, now
        for cluster in set(now):
            members = [point for point, c in zip(points, now, strict=True) if c == cluster]
            means[cluster] = [sum(axis) // len(members) for axis in zip(*members, strict=True)]
    found = run("kmeans", "--points", count, "--clusters", clusters, "--dimensions", dimensions)
    assert found == [f"rounds {rounds}", *(" ".join(map(str, mean)) for mean in means)]


@pytest.mark.parametrize(("rows", "columns"), [(1, 2), (70, 33), (2, 70_001)])
def test_pca(run, rows, columns):
    matrix = rows_of(rand(rows * columns, 100), columns)
    means = [sum(row) // columns for row in matrix]
    centred = [[cell - mean for cell in row] for row, mean in zip(matrix, means, strict=True)]
    total = sum(
        int(sum(map(int.__mul__, centred[i], centred[j])) / (columns - 1))
        for i in range(rows)
        for j in range(i, rows)
    )
    found = run("pca", "--rows", rows, "--columns", columns)
    assert found == [f"covariance sum {total}", f"first mean {means[0]}"]


@pytest.mark.parametrize("n", [1, 67, 390])
def test_matrix_multiply(run, n):
    matrices = []
    for name in "ab":
        Path(name).write_bytes(data := Random(name).randbytes(4 * n * n))
        matrices.append(struct.unpack(f"{n * n}i", data))
    a, b = matrices
    total = sum(sum(a[k::n]) * sum(b[k * n : (k + 1) * n]) for k in range(n))
    assert run("matrix-multiply", n, "a", "b") == [f"sum {ctypes.c_int32(total).value}"]


def test_reverse_index(run):
    rng = Random(5)
    Path("site/sub folder").mkdir(parents=True)
    holders = {}
    for name in sorted(f"site/{rng.choice(['', 'sub folder/'])}{n}.html" for n in range(40)):
        urls = [f"/{'long/' * rng.randrange(5)}{rng.randrange(9)}" for _ in range(rng.randrange(9))]
        links = "".join(f'<p><a href="{url}">x</a> <img src="no">' for url in urls)
        Path(name).write_text(links + '<a href="never closed')
        for url in set(urls):
            holders.setdefault(url, []).append(name)
    expected = ["\t".join([url, *holders[url]]) for url in sorted(holders)]
    assert run("reverse-index", "site") == expected


@pytest.mark.parametrize(
    ("command", "contents", "cause"),
    [
        ("word-count absent", b"", "No such file"),
        ("word-count in", "text".encode("utf-16"), "iconv"),
        ("string-match in", "text".encode("utf-16"), "iconv"),
        ("histogram in", b"", "not a BMP"),
        ("histogram in", b"BM123", "cut short"),
        ("histogram in", bitmap(2, 2, bytes(12))[:-1], "cut short"),
        ("histogram in", bitmap(2**31 - 1, -(2**31), b""), "cut short"),
        ("histogram in", bitmap(2, 2, bytes(12), bits=8), "8 bits"),
        ("histogram in", bitmap(2, 2, bytes(12), compression=1), "compressed"),
        ("histogram in", bitmap(-2, 2, bytes(12)), "bad header"),
        ("linear-regression in", b"", "empty"),
        ("linear-regression in", b"abc", "cut short"),
        ("matrix-multiply 2 in in", bytes(15), "has 15 bytes"),
        ("pca --rows 3 --columns 1", b"", "--columns"),
        ("kmeans --points 1000000000 --dimensions 9", b"", "limit"),
        ("reverse-index in", b"", "Not a directory"),
    ],
)
def test_wrong_input_gets_one_clear_line(tmp_path, command, contents, cause):
    (tmp_path / "in").write_bytes(contents)
    example, *arguments = command.split()
    done = subprocess.run(
        [BIN / f"phoenix-{example}", *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode > 0, done.stdout, done.stderr.count("\n")) == (True, "", 1)
    assert cause in done.stderr
