"""The process that runs student code, and the trusted side's handle on it."""
