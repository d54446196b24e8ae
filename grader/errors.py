"""Errors whose message is written for the person at the keyboard."""


class UserError(Exception):
    """The command cannot go on. The message names the cause and the way forward."""


class Unreadable(Exception):
    """One student's file cannot be graded. The message names the cause."""


class GraderFault(Exception):
    """Something of ours failed. It must never be turned into a student's score."""
