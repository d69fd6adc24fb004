"""What the executable asks of Python for a Hugging Face model."""
