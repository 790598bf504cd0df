"""Starts real Faro processes, injects faults, and checks the results."""
