"""A pretrained speech encoder, whose output the HMM hears beside its own features."""
