"""Compile a grammar to the dialect of an engine or a server, and check a reply against one."""
