"""Repair, run, judge and record a submission."""
