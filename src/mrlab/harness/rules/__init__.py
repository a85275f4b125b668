"""The checks of the rules in docs/lab.md. They read a History, whichever world made it."""
