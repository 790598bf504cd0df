"""Benchmarks Faro against other engines. docs/performance.md describes the method."""
