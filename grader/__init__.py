"""logitlab: a notebook course on logistic regression, and its grader."""

__version__ = "0.2.0"
