"""Measuring learners: metrics, replay, cross-validation and reports."""
