from tests.backends.native.reruns import no_reruns, only_intended_reruns  # noqa: F401 (they are fixtures)
