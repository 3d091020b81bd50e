"""The error that carries its cause as data, so that the command line can name a flag and the app a field."""

from collections.abc import Sequence


class InputError(ValueError):
    """`cause` says what is wrong and `fix` what to do, in words that suit any interface.

    `option` is the parameter that mends it, such as "text_column", and `choices` are its plausible values.
    """

    def __init__(self, cause: str, fix: str, option: str | None = None, choices: Sequence[str] = ()) -> None:
        super().__init__(cause, fix, option, tuple(choices))
        self.cause, self.fix, self.option, self.choices = cause, fix, option, tuple(choices)

    def __str__(self) -> str:
        flag = f" with --{self.option.replace('_', '-')}" if self.option else ""
        return f"{self.cause}; {self.fix}{flag}"
