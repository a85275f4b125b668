"""The tests of docs/challenges.md. Each is off unless it is named, or given points in a rubric."""

from mrlab.scenarios.challenges import backups, efficient, local_folders, resume

ALL = [
    backups.stragglers,
    resume.coordinator_dies,
    efficient.efficiency,
    local_folders.no_shared_disk,
]
