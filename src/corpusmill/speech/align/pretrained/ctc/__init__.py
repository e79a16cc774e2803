"""Seeds from a Hugging Face CTC model."""
