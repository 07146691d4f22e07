"""The words in which a hypothesis can be evaluated, each with its test."""
