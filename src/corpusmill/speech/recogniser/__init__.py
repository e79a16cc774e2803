"""Training a recogniser on what people transcribed, and running it."""
