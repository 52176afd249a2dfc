add_native_module(sys sys.c FFI sys.h)
