"""The `paws-eval` command. Nothing here is imported by a notebook."""
