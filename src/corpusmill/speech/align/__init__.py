"""Finding when each word is spoken: the HMM, pretrained models that seed it, and realignment."""
