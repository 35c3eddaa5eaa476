"""Document readers and the search index."""
