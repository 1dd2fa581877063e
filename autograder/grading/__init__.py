"""From collected work to grades and feedback: the batch, and all that goes out afterwards."""
