"""The files that learning management systems hand out and take back. No course is needed here."""
