"""The stage that finds the speech in untranscribed recordings, and recognises it."""
