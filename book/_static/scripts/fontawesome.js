// Replaces the theme's 1.5 MB icon script. Its stylesheet draws the same icons.
