"""What is particular to US banks: the register, the track record and runs on deposits."""
