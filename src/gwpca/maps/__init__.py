"""Class breaks, colours, maps and charts. The public names are in `gwpca.plot`."""
