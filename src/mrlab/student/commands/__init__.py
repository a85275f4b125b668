"""A student's commands. cli.py says what each module must define."""
