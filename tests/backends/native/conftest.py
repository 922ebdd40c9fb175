from tests.backends.native.reruns import no_reruns  # noqa: F401 (it is a fixture)
