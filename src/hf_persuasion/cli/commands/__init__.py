"""A module a command: its docstring is the help, `add_arguments` declares its flags, and `run` does it.

The help imports every one, so they import models, data and analysis only inside `run`.
"""
