"""One module for each rule of the workflow, so that a rule depends on no code but its own."""
