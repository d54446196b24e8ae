"""The jobs that span several packages: one module a command."""
