#include <math.h>
#include <stddef.h>

static const double PI = 3.14159265358979323846;

/* From 0 to pi, E - e sin E rises and is convex. So Newton's method, started above the root, falls towards it at every
   step, and the first step that does not fall is as near as rounding allows. */
static double solve_half_orbit(double mean, double ecc) {
    double next = fmin(fmin(mean + ecc, mean / (1 - ecc)), PI), anomaly;
    do {
        anomaly = next;
        next = anomaly - (anomaly - ecc * sin(anomaly) - mean) / (1 - ecc * cos(anomaly));
    } while (next < anomaly);
    return anomaly;
}

void kepler(size_t count, const double *mean, const double *ecc, double *anomaly, double *slope) {
    for (size_t i = 0; i < count; i++) {
        double reduced = remainder(mean[i], 2 * PI);
        double root = isnan(reduced + ecc[i]) ? NAN : solve_half_orbit(fabs(reduced), ecc[i]);
        anomaly[i] = (mean[i] - reduced) + copysign(root, reduced);
        slope[i] = 1 / (1 - ecc[i] * cos(root));
    }
}
