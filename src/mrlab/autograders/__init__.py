"""Speaks to the services that grade one submission at a time: Gradescope, Classroom 50, GitHub."""
