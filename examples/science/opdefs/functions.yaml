imports:
  special: scipy.special
ops:
  LambertW:
    summary: Solves $w e^w = x$ on the principal branch, where $w > -1$.
    references:
      - Corless, Gonnet, Hare, Jeffrey and Knuth (1996), On the Lambert W function, Advances in Computational Mathematics 5
    inputs:
      x: {type: T, description: Values above $-1/e$.}
    outputs:
      w: {type: T, description: 'The solutions, in the shape of `x`.'}
    attrs:
      T: {type: dtype, allowed: [float32, float64]}
    traits: [elementwise, promotes]
    domain:
      x > -0.36787944117144233: x must be above the branch point, -1/e
    kernel: special.lambertw(x, tol=1e-15).real
    derivative:
      x: np.exp(-w) / (1 + w)
    examples:
      - {args: {x: [0.0, 2.718281828459045]}, returns: [0.0, 1.0]}
