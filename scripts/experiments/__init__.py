"""Recipes, reproduction and benchmarks. They use the package and are not part of it."""
