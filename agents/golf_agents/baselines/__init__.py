"""Policies that need neither training nor a solver."""
