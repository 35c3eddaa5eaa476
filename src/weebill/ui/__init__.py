"""The command line and the web server, which only parse, call and show."""
