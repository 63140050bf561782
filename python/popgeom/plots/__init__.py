"""Drawing. Each function fills an empty figure; only `canvas` imports matplotlib on loading."""
