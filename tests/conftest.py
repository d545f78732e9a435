import os

from hypothesis import HealthCheck, settings

os.environ["PLATFORMIO_SETTING_ENABLE_TELEMETRY"] = "no"
os.environ["PLATFORMIO_DISABLE_UPGRADE_CHECK"] = "true"
os.environ["TREEGEN_OFFLINE"] = "1"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
