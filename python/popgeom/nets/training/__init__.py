"""Training the ready-made networks on an image folder."""
