"""Optional dependencies."""

from importlib.util import find_spec

_DATA = ("pyarrow", "datasets")
_REPORT = ("scipy", "sklearn", "pandas", "jinja2")
_MODULES = {
    "data": _DATA,
    "report": _REPORT,
    "train": (*_REPORT, "accelerate", "gensim"),
    "hub": (*_DATA, "jinja2"),
    "demo": (*_REPORT, "gradio"),
}


def require(extra: str) -> None:
    if missing := [module for module in _MODULES[extra] if find_spec(module) is None]:
        raise ImportError(
            f"this needs the {extra!r} extra ({', '.join(missing)} not found); "
            f'install hf-persuasion[{extra}], in a clone with: pip install ".[{extra}]"'
        )
