"""Rules that grade an answer and mark its exact tokens, with no model."""
