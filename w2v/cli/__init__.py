"""The kit that commands are made with: parsing flags, showing progress, reading queries and printing answers."""
