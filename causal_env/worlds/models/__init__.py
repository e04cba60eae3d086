"""What can be sampled: mechanisms, and the models made of them."""
