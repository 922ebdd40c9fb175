# What `odeint` and `solve_ivp` of `opwright.scipy.integrate` trace to.
category: integrate
shared:
  - &problem
    initial: {type: float64, description: "The state at the first time, `[n]`."}
    times: {type: float64, description: "The times to report, `[m]`, which either never fall or never rise."}
    parameters: {type: Tparameters, description: "The arrays that `rates` takes after the time and the state."}
  - &solver
    Tparameters: {type: "list[dtype]"}
    rates: {type: function, description: "Maps the time, the state and the parameters to a list that holds the state's rate of change."}
    method: {type: string, default: odeint, allowed: [odeint, RK23, RK45, DOP853, Radau, BDF, LSODA], description: "`odeint`, or a method of `solve_ivp`."}
    rtol: {type: float, default: 1.49012e-8, description: The relative tolerance of each step.}
    atol: {type: "list[float]", default: [1.49012e-8], minimum: 1, description: "The absolute tolerance. The list is repeated to the length of the state."}
    first_step: {type: float, default: 0.0, description: "The size of the first step, or 0 to let the solver choose."}
    max_step: {type: float, default: 0.0, description: "The largest size of a step, or 0 for no limit."}
    max_steps: {type: int, default: 0, description: "For `odeint`, the most steps between two times, or 0 for its own limit."}
    critical_times: {type: "list[float]", default: [], description: "For `odeint`, times that a step must not cross."}
  - &requirements
    rank(initial) == 1 and rank(times) == 1 and size(times) >= 1: the state and the times must be vectors, with at least one time
ops:
  SolveOde:
    summary: Integrates an ordinary differential equation with one of SciPy's solvers.
    description: Its derivatives are those of the exact solution, found to the solver's tolerance. It raises if the solver fails.
    inputs: *problem
    outputs:
      states: {type: float64, description: "The state at each time, `[m, n]`."}
    attrs: *solver
    traits: [extension]
    requires: *requirements
    shape: shape(times) + shape(initial)
    kernel: opwright.kernels.integrate.ode:solve
    gradient: opwright.compilation.ode_gradients:pull_back_solution
    samples: opwright.samples.integrate.ode:solve
    python: {hidden: true}

  SolveOdeAdjoint:
    summary: Carries a cotangent of the result of `SolveOde` back to the initial state and the parameters.
    description: It integrates the adjoint equation backwards, along an interpolant of the solution.
    inputs:
      <<: *problem
      cotangents: {type: float64, description: "The cotangent of the state at each time, `[m, n]`."}
    outputs:
      initial_cotangent: {type: float64, description: "The cotangent of `initial`, `[n]`."}
      parameter_cotangents: {type: Tparameters, description: One in the shape of each parameter.}
    attrs:
      <<: *solver
      pullback: {type: function, description: "Maps a cotangent of the rate of change, and then the arguments of `rates`, to the cotangents of the state and the parameters."}
    traits: [extension]
    requires:
      <<: *requirements
      shape(cotangents) == shape(times) + shape(initial): there must be a cotangent for each time
    shape:
      initial_cotangent: shape(initial)
      parameter_cotangents: "[shape(parameter) for parameter in parameters]"
    kernel: opwright.kernels.integrate.ode:solve_adjoint
    gradient: opwright.compilation.ode_gradients:pull_back_adjoint
    samples: opwright.samples.integrate.ode:solve_adjoint
    python: {hidden: true}
