ops:
  Logistic:
    python: {name: squash, deprecated_names: [logistic]}
