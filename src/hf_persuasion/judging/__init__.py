"""How good a model is: metrics, baselines, the verdict, drift, and which rows cannot judge it."""
