from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, max_examples=50, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("seeded"), derandomize=False, max_examples=600)
settings.load_profile("seeded")
