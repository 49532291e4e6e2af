"""A run as one HTML page, or as a picture."""
