"""What a model says about a table: tags, metrics, orderings, advice, estimates and their reports."""
