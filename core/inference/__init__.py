"""Optimisation, sampling and diagnostics for any target. Nothing here knows about channels."""
