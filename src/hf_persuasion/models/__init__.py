"""The code that travels with a saved checkpoint.

transformers copies these files flat, so they import only siblings (as `from .sibling import name`), torch,
transformers and numpy, which transformers requires. Tables are read with some of them, so those load neither torch
nor transformers.
"""
