/* Memory that is shared with other code, in either direction. */
#ifndef TH_LUA_FOREIGN_H
#define TH_LUA_FOREIGN_H

#include <th.h>

/* Makes `result` show memory at `data`. Once that is no longer in use, the Lua state whose
 * torch.native.memory is `memory` calls torch.native.borrowed[ticket]. NULL strides mean
 * contiguous. */
TH_API th_status th_lua_borrow(th_tensor *result, const void *data, int rank, const int64_t *sizes,
                               const int64_t *strides, void *memory, int ticket);

/* `managed` is a DLManagedTensor, or a DLManagedTensorVersioned if `versioned`. */

/* Gives the address of a new one, which pins the storage until its deleter is called. `gpu` is the
 * number, from 1, of the GPU that has the memory, or 0 for the host. */
TH_API th_status th_lua_dlpack_export(double *address, const th_tensor *tensor, bool versioned,
                                      int gpu);
/* Fails unless a tensor can show it. */
TH_API th_status th_lua_dlpack_type(double *type, void *managed, bool versioned);
/* The number of the GPU that has its memory, as for the export. */
TH_API int64_t th_lua_dlpack_gpu(void *managed, bool versioned);
/* th_lua_borrow for one that has passed that. It borrows nothing if there are no elements. */
TH_API th_status th_lua_dlpack_borrow(th_tensor *result, void *managed, bool versioned,
                                      void *memory, int ticket);
TH_API void th_lua_dlpack_delete(void *managed, bool versioned);

#endif
