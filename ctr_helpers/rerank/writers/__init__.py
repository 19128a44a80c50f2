"""What words the ads and their reasons. Each writer is imported when it is asked for."""
