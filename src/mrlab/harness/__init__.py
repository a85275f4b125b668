"""Runs one job of a submission as a black box, watches it, and injects faults."""
