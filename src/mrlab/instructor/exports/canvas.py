"""A gradebook that Canvas exported, filled in."""

from mrlab.instructor.exports._gradebook import add_arguments, run

__all__ = ["add_arguments", "run"]
