"""What a model says about a table: tags, orderings, advice, estimates and their reports."""
