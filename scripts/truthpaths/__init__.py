"""Two pathways to truthfulness: probe a language model, and test what the probe rests on."""
