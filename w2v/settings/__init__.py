"""Every flag's name, default, range, help and group. It imports only the standard library, so that help is instant."""
