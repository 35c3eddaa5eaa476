"""Task sets, metrics, the runner and its run folders, and reports on them."""
