"""The Search Agent of "ReST meets ReAct"."""
