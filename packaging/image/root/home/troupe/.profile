# Keeps this folder in the image.
