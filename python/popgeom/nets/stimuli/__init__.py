"""Labelled images, sounds, words and sentences, and the user's own tensors."""
