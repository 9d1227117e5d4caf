"""The ways to learn a member from a sample: one module or package a method."""
