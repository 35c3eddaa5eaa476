"""The page, the HTTP API and the HTML report. Only the modules that serve need the extra `serve`."""
