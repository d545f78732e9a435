"""Learners built on the distance to prototypes: nearest class, anomaly alarms, and "unknown"."""
