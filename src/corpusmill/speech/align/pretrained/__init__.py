"""First word times, or seeds, for the HMM: from a CTC model, a transducer or a stored alignment."""
