"""The code that travels with a saved checkpoint.

transformers copies these files flat, so they import only siblings (as `from .sibling import name`), torch,
transformers and numpy, which transformers requires.
"""

# Loading transformers registers these classes, which must not happen while one of their files is half run.
import transformers  # noqa: F401
