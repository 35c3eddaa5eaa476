"""Questions on tables: code lists the queries that a table allows, and a small network chooses one."""
