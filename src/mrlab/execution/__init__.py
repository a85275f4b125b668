"""Reads a submission, builds it, and starts its processes in a sandbox."""
