"""Reading, checking and dividing a model's rows."""
