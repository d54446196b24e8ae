def pytest_make_parametrize_id(val, argname):
    """An archive's bytes hold the time, and every worker has to arrive at the same test names."""
    return argname if isinstance(val, bytes) else None
