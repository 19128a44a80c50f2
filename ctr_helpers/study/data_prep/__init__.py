"""Notebook 01: what the logs hold, and how they are split and encoded."""
