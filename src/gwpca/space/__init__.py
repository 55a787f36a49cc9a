"""From geometry and CRS to the positions and metric that the engine takes."""
