"""logitlab: a notebook course on logistic regression, and its grader."""
