"""Every flag's name, default, range and help. Standard library only, so that help is instant."""
