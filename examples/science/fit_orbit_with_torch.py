"""Train a compiled PyTorch model of a star's radial velocities, differentiating through the C kernel of `kepler`."""

import torch

import science.torch

# The amplitude, the eccentricity, the mean motion, and the argument of periastron.
TRUTH = [2.0, 0.4, 1.1, 0.7]


class Orbit(torch.nn.Module):
    def __init__(self, elements):
        super().__init__()
        self.elements = torch.nn.Parameter(torch.tensor(elements, dtype=torch.float64))

    def forward(self, times):
        amplitude, ecc, motion, periastron = self.elements
        ecc = ecc.clamp(0, 0.95)
        anomaly = science.torch.kepler(motion * times, ecc)
        angle = torch.atan2((1 - ecc**2).sqrt() * anomaly.sin(), anomaly.cos() - ecc)
        return amplitude * ((angle + periastron).cos() + ecc * periastron.cos())


def fit():
    torch.manual_seed(0)
    times = torch.linspace(0, 15, 200, dtype=torch.float64)
    measured = Orbit(TRUTH)(times).detach() + 0.02 * torch.randn_like(times)

    orbit = Orbit([1.0, 0.1, 1.05, 0.0])
    model = torch.compile(orbit, fullgraph=True)
    optimizer = torch.optim.Adam(orbit.parameters(), lr=0.02)
    for _ in range(500):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model(times), measured).backward()
        optimizer.step()
    return orbit.elements.detach().numpy()


if __name__ == "__main__":
    print(f"fitted {fit().round(2)}; the truth is {TRUTH}")
