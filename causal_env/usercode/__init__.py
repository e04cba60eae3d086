"""Loading, sending and fingerprinting users' Python."""
