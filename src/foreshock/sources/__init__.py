"""Publishers' downloads and users' files, read into the standard tables."""
