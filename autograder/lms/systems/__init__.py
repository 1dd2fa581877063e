"""How each system names the files of a download. Each module has a `PATTERN` and a `read`."""
