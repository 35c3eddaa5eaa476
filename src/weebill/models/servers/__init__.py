"""Models on a server: `NAME@URL`, `openai:NAME` and `ollama:NAME`."""
