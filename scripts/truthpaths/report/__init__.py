"""One offline page with all that a run found."""
