// This replaces the theme's 1.5 MB script of the same name. Its web font draws the same icons.
