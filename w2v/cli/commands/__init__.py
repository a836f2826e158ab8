"""One module for each command, named after it. Each imports heavy libraries only when it runs."""
