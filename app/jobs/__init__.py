"""Background work: the queue, the runner and the tasks."""
