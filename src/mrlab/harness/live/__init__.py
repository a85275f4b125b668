"""The world of real processes, real ZeroMQ and real time."""
