"""Settings for the whole test run, the solution notebooks included."""

import os

# Test workers already fill the cores; threads inside each would only fight over them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
