"""Datasets of events side by side: by place, month, weekday and hour."""
