"""The commands, in one module for each task.

A command is a `@command` function of a module here, and the first line of that module's docstring is its heading in
`w2v -h`. A command imports heavy libraries only when it runs.
"""
