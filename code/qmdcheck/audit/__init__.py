"""The typo audit: make every single slip, and see which the checks catch."""
