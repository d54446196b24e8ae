"""Measurements that are reported in docs/performance.md."""
