"""The commands of main/mrlab. Each has `add_arguments(parser)` and `async run(arguments)`."""
