"""Questions for a short oral check, each drawn from a simulated run of the student's own code."""
