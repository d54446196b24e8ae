"""Each exercise's cases, known mistakes and hints, and how they turn into marks."""
