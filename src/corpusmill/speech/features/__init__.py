"""The stage that turns audio into filterbanks."""
