"""Where things are in the checkout."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / "build"
STUDENT = ROOT / "src" / "mr"
SOLUTIONS = ROOT / "solutions"
REFERENCE = SOLUTIONS / "reference"
MODEL_ANSWER = SOLUTIONS / "challenges"
SECOND_ANSWER = SOLUTIONS / "challenges-second"
PRIVATE_TESTS = SOLUTIONS / "tests"
MUTANTS = SOLUTIONS / "mutants"
VARIANTS = SOLUTIONS / "variants"
APPS = BUILD / "mrapps"
PROBE = BUILD / "grader" / "probe.so"
SIMULATOR = BUILD / "grader" / "mrsim"
TSAN_SUPPRESSIONS = ROOT / "src" / "sim" / "probe" / "tsan.supp"
KIT = ROOT / "src" / "kit"
