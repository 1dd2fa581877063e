"""The pages and forms, by who uses them."""
