"""Work and people come in: downloads, class lists, groups, and who is who."""
