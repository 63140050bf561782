"""From a network and stimuli to stored activations."""
