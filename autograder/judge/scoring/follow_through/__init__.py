"""A mistake costs once: a failed check is tried again on right versions of what it builds on."""
