ops:
  Kepler:
    summary: Solves Kepler's equation, $M = E - e \sin E$, for the eccentric anomaly.
    description: |
      The kernel is Newton's method, in C. It also returns the slope

      $$\frac{\partial E}{\partial M} = \frac{1}{1 - e \cos E},$$

      from which both first derivatives follow. A second derivative is an error.
    references: ["Murray and Dermott (1999), Solar System Dynamics, Cambridge University Press"]
    inputs:
      mean: {type: T, description: 'The mean anomaly $M$, in radians.'}
      ecc: {type: T, description: The eccentricity $e$.}
    outputs:
      anomaly: {type: T, description: 'The eccentric anomaly $E$, in radians.'}
      slope: {type: T, saved: true}
    attrs:
      T: {type: dtype, allowed: [float64]}
    traits: [elementwise, contiguous, thread_safe, promotes]
    domain:
      0 <= ecc < 1: the orbit must be closed
    kernel: science_kernels.orbits:kepler
    gradient:
      mean: unbroadcast(grad * slope, mean)
      ecc: unbroadcast(grad * slope * np.sin(anomaly), ecc)
    examples:
      - {args: {mean: [0.0, 1.0], ecc: 0.5}, returns: [0.0, 1.4987011335178484]}
