"""The parts of `mrlab run`: one real job, on the user's own files."""
