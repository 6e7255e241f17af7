"""What the paper's proofs share. Each file is a claim of its own, which the others cite."""
