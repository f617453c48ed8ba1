"""What every other package needs: errors, parameters, paths, files, text and figures."""
