"""JSON, pickled state and checkpoints, with every migration. See docs/formats.md."""
