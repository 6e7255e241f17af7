"""The robust risk of given losses, and confidence intervals."""
