"""Notebook 06: stage 3 of paper A on simulated users and on real ratings."""
