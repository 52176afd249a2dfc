add_native_module(paths paths.c)
