"""Files as people save them, read into batches of cells. `staging.stage` is the way in."""
