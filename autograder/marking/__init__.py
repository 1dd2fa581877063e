"""What staff decide: marks, adjustments, extensions and excusals."""
