"""Hallucination detectors: their features, their comparison, and the saved one."""
