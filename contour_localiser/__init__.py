"""Finds objects by their outline."""
