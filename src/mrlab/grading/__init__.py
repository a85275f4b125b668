"""Runs the tests that a rubric chooses, and adds up their results."""
