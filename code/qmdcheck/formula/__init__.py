"""Parsing and evaluating printed LaTeX."""
