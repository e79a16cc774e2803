"""Masked-LM data for morphology-aware models, with KinyaBERT's model contract."""
