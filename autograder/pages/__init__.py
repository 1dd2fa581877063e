"""Pages for students and staff. Whatever a student wrote or printed is treated as hostile."""
