"""A module a command: its docstring is the help, `add_arguments` declares its flags, and `run` does it."""
