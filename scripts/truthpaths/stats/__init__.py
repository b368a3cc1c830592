"""Statistics on stored activations and tables. Nothing here loads a model."""
