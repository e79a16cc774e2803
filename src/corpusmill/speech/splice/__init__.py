"""Joining each frame with its neighbours."""
