add_native_module(torch/csv text.c cells.c numbers.c table.c FFI csv.h)
target_link_libraries(torch_csv_native PRIVATE m)
