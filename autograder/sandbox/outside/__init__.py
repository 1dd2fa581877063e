"""The judge's grip on a submission's processes. This code runs in the judge."""
