"""Arrays in, arrays out: windows, their moments and their components."""
