"""Grids of analyses, cell by cell, on one machine or many."""
