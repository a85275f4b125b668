"""What a student runs: the grader, the checkpoints, a job, the doctor, and submit."""
