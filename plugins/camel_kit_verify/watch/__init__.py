"""`verify --watch`."""
