"""The sortal command."""
