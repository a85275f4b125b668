"""Runs one job of a submission as a black box, as a list of events, and checks the rules on them.

scenario -> Job -> World (simulated, or live) -> events -> History -> rules
"""
