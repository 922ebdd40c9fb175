"""Rules of the ops in `opdefs/signal/`."""
