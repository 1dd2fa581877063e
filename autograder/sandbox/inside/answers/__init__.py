"""The notebook's side of a check. A release carries this package, as it does `checks`."""
