"""Hand-ins: unpack them, read them, choose the notebook and repair it."""
