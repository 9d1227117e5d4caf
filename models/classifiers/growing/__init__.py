"""Growing one classification tree, for the tree and the forest."""
