"""What a claim is written with, and how it is found, run and judged."""
