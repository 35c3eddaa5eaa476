"""Tables as data: typed when a file is indexed, and queried with SQLite."""
