# What the Euclidean metrics of `opwright.scipy.spatial.distance` trace to.
category: spatial
imports:
  distance: scipy.spatial.distance
ops:
  SquaredDistances:
    summary: Finds the squared Euclidean distance between each pair of points, as `scipy.spatial.distance.cdist` does.
    description: Neither it nor its gradient makes the `[m, n, d]` array of differences.
    inputs:
      a: {type: float64, description: "Points, `[m, d]`."}
      b: {type: float64, description: "Points, `[n, d]`."}
    outputs:
      squares: {type: float64, description: "The squared distance from each point of `a` to each of `b`, `[m, n]`."}
    traits: [quiet, extension]
    requires:
      rank(a) == 2 and rank(b) == 2 and shape(a)[1] == shape(b)[1]: both inputs must be matrices with as many columns
    shape: (shape(a)[0], shape(b)[0])
    kernel: distance.cdist(a, b, "sqeuclidean")
    decomposition: Sum(Square(ExpandDims(a, 1) - b), 2)
    gradient:
      # The two terms would cancel for points far from the origin, so the origin moves to one of the points.
      a: |
        origin = StopGradient(Sum(b[:1], 0))
        2 * (Sum(grad, 1, True) * (a - origin) - MatMul(grad, b - origin))
      b: |
        origin = StopGradient(Sum(a[:1], 0))
        2 * (ExpandDims(Sum(grad, 0), 1) * (b - origin) - MatMul(grad, a - origin, True))
    python: {hidden: true}
    samples:
      - {a: {shape: [3, 2]}, b: {shape: [4, 2]}}
