"""An instructor's commands. cli.py says what each module must define."""
