"""The stage that says what each utterance's transcript is, for all the later ones."""
