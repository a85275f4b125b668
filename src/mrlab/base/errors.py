"""The error that stops a command."""


class GraderError(Exception):
    """The grader could not do its work. Never the submission's fault, and never a score."""
