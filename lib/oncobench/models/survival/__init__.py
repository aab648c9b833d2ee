"""Models of the time to an event. Their ``y`` is scikit-survival's ``(event, time)`` records."""
