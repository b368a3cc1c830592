"""From a data set, known or a user's own, to one clean table of questions."""
