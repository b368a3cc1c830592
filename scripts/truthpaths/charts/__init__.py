"""Altair charts. They read only tables, and never import torch."""
