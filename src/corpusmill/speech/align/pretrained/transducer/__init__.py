"""Seeds from an icefall stateless transducer."""
