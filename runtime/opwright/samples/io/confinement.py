"""Sample calls of the ops in `opdefs/io/confinement.yaml`."""

from __future__ import annotations

from opwright.samples.shared.tabulation import in_turn

confined_path = in_turn(path=(b"/models/a", [b"/models/a", b"/models/b/../c"]), folders=["/models"])
