"""Runs the function of `faro apply` over one task's groups. It needs only the standard library."""
