"""Turns the verified chapters into the HTML and PDF book. See docs/building.md."""
