"""Claims that this project makes, and the paper does not."""
