"""A pretrained speech encoder, whose output the HMM uses beside its cepstra."""
