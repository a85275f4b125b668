"""What one test may use. docs/lab.md lists these, and src/sim has the same numbers."""

MIB = 1 << 20
MOST_MEMORY = 256 * MIB  # Resident, since sanitizers cannot start under a limit on addresses.
MOST_PROCESSES = 64
MOST_OUTPUT = 64 * MIB
MOST_DISK = 128 * MIB
MOST_FILES = 10_000

SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": (
        "detect_leaks=0:detect_stack_use_after_return=1:quarantine_size_mb=32:handle_abort=1"
    ),
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": (
        "halt_on_error=1:detect_deadlocks=0:report_thread_leaks=0:report_signal_unsafe=0"
    ),
}
