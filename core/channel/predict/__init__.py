"""What a mechanism predicts of a record, beside what the record holds."""
