"""The command that grading services run. cli.py says what it must define."""
