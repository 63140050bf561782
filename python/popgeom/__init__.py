"""Manifold capacity and class geometry of neural populations."""
