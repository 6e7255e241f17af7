"""Making the prover's theorems into cases and steps that the runner can judge."""
