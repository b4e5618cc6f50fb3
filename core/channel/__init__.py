"""Ion channels: records, mechanisms, their likelihood, predictions and simulation."""
