"""Sortal beside its peers, through HTTP against a real server on loopback."""
