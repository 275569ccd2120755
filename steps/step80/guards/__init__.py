"""Guards: they notice mistakes that would otherwise give a wrong gradient, and no error."""
