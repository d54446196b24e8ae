"""Work out what is wrong with an answer, from its code and the visible cases."""
