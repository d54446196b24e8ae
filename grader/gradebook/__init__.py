"""The store: results, manual marks and their history."""
