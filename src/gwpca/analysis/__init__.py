"""What can be learnt beyond the fit: evidence for the maps, global PCA and indices."""
