"""From a repaired notebook to marks."""
