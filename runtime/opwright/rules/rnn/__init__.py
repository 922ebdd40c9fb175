"""The rules of the ops in `opdefs/rnn/`, a module for each family."""
