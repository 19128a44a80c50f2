"""Tidy tables and figures in; CSV, LaTeX, PDF and HTML out. It knows nothing of either paper."""
