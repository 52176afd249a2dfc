/* The functions of one element type. TH.h makes declarations of this list, and the library makes
 * definitions of it. The last argument of each entry says how the function is done.
 *
 *   TH_RETURNS(type, name, parameters, value)
 *   TH_DOES(name, parameters, action)
 *   TH_CHANGES(name, parameters, call)      The call writes or resizes `self`, and gives a status.
 *   TH_MAKES(type, name, parameters, call)  Likewise on a new `self`, which the caller then owns.
 */
/* clang-format off */

/* Storages */
TH_MAKES(THStorage, THStorage_(new),          (void),                       new_storage(&self, TYPE, 0, NULL))
TH_MAKES(THStorage, THStorage_(newWithSize),  (ptrdiff_t size),             new_storage(&self, TYPE, size, NULL))
TH_MAKES(THStorage, THStorage_(newWithSize1), (real a),                     new_storage(&self, TYPE, 1, LIST(real, a)))
TH_MAKES(THStorage, THStorage_(newWithSize2), (real a, real b),             new_storage(&self, TYPE, 2, LIST(real, a, b)))
TH_MAKES(THStorage, THStorage_(newWithSize3), (real a, real b, real c),     new_storage(&self, TYPE, 3, LIST(real, a, b, c)))
TH_MAKES(THStorage, THStorage_(newWithSize4), (real a, real b, real c, real d), new_storage(&self, TYPE, 4, LIST(real, a, b, c, d)))
/* The storage takes over memory from malloc, and frees it later. */
TH_MAKES(THStorage, THStorage_(newWithData),  (real *data, ptrdiff_t size), th_storage_wrap(&self, TYPE, th_cpu(), data, size, &heap))
TH_DOES(THStorage_(retain),                   (THStorage *self),            if (self != NULL) { th_storage_retain(self); })
TH_DOES(THStorage_(free),                     (THStorage *self),            th_storage_release(self))
TH_RETURNS(real *, THStorage_(data),          (const THStorage *self),      EXPOSE(self)->data)
TH_RETURNS(ptrdiff_t, THStorage_(size),       (const THStorage *self),      self->size)
TH_RETURNS(size_t, THStorage_(elementSize),   (void),                       sizeof(real))
TH_RETURNS(real, THStorage_(get),             (const THStorage *self, ptrdiff_t i),     *(real *)slot(__func__, self, i))
TH_DOES(THStorage_(set),                      (THStorage *self, ptrdiff_t i, real value), *(real *)slot(__func__, self, i) = value)
TH_CHANGES(THStorage_(resize),                (THStorage *self, ptrdiff_t size),        th_storage_resize(self, size))
TH_CHANGES(THStorage_(fill),                  (THStorage *self, real value),            th_storage_fill(self, value))
TH_CHANGES(THStorage_(copy),                  (THStorage *self, THStorage *source),     th_storage_copy(self, source))

/* References and queries */
TH_DOES(THTensor_(retain),                      (THTensor *self),       th_tensor_retain(self))
TH_DOES(THTensor_(free),                        (THTensor *self),       th_tensor_release(self))
TH_DOES(THTensor_(freeCopyTo),                  (THTensor *self, THTensor *target), free_copy_to(__func__, self, target))
TH_RETURNS(real *, THTensor_(data),             (const THTensor *self), first_element(__func__, self))
TH_RETURNS(THStorage *, THTensor_(storage),     (const THTensor *self), EXPOSE(self)->storage)
TH_RETURNS(ptrdiff_t, THTensor_(storageOffset), (const THTensor *self), self->offset)
TH_RETURNS(int, THTensor_(nDimension),          (const THTensor *self), self->rank)
TH_RETURNS(ptrdiff_t, THTensor_(nElement),      (const THTensor *self), self->count)
TH_RETURNS(int, THTensor_(isContiguous),        (const THTensor *self), self->contiguous)
TH_RETURNS(long, THTensor_(size),               (const THTensor *self, int dim), self->size[axis(__func__, self, dim)])
TH_RETURNS(long, THTensor_(stride),             (const THTensor *self, int dim), self->stride[axis(__func__, self, dim)])
TH_RETURNS(int, THTensor_(isSameSizeAs),        (const THTensor *self, const THTensor *other), th_is_same_size(self, other))
TH_RETURNS(int, THTensor_(isSetTo),             (const THTensor *self, const THTensor *other), th_is_set_to(self, other))
TH_MAKES(THLongStorage, THTensor_(newSizeOf),   (THTensor *x), new_storage(&self, TH_LONG, x->rank, x->size))
TH_MAKES(THLongStorage, THTensor_(newStrideOf), (THTensor *x), new_storage(&self, TH_LONG, x->rank, x->stride))

/* Constructors. Elements are not cleared. */
TH_MAKES(THTensor, THTensor_(new),            (void),        NEW(TH_OK))
TH_MAKES(THTensor, THTensor_(newWithTensor),  (THTensor *x), NEW(th_set(self, x)))
TH_MAKES(THTensor, THTensor_(newClone),       (THTensor *x), NEW(th_clone(self, x)))
TH_MAKES(THTensor, THTensor_(newContiguous),  (THTensor *x), x->contiguous ? (th_tensor_retain(self = x), TH_OK) : NEW(th_clone(self, x)))
TH_MAKES(THTensor, THTensor_(newSelect),      (THTensor *x, int dim, long index),            NEW(select_slice(self, x, dim, index)))
TH_MAKES(THTensor, THTensor_(newNarrow),      (THTensor *x, int dim, long first, long size), NEW(th_narrow(self, x, dim + 1L, first + 1, size)))
TH_MAKES(THTensor, THTensor_(newTranspose),   (THTensor *x, int dim, int other),             NEW(th_transpose(self, x, dim + 1L, other + 1L)))
TH_MAKES(THTensor, THTensor_(newUnfold),      (THTensor *x, int dim, long size, long step),  NEW(th_unfold(self, x, dim + 1L, size, step)))
TH_MAKES(THTensor, THTensor_(newView),        (THTensor *x, THLongStorage *sizes),           NEW(th_view(self, x, SIZES_IN(sizes))))
TH_MAKES(THTensor, THTensor_(newWithSize),    (THLongStorage *sizes, THLongStorage *strides), NEW(set_storage(self, NULL, 0, sizes, strides)))
TH_MAKES(THTensor, THTensor_(newWithStorage), (THStorage *storage, ptrdiff_t offset, THLongStorage *sizes, THLongStorage *strides), NEW(set_storage(self, storage, offset, sizes, strides)))

/* Geometry. A NULL `x` stands for `self`. */
TH_CHANGES(THTensor_(set),          (THTensor *self, THTensor *x),                                 th_set(self, x))
TH_CHANGES(THTensor_(select),       (THTensor *self, THTensor *x, int dim, long index),            select_slice(self, x ? x : self, dim, index))
TH_CHANGES(THTensor_(narrow),       (THTensor *self, THTensor *x, int dim, long first, long size), th_narrow(self, x ? x : self, dim + 1L, first + 1, size))
TH_CHANGES(THTensor_(transpose),    (THTensor *self, THTensor *x, int dim, int other),             th_transpose(self, x ? x : self, dim + 1L, other + 1L))
TH_CHANGES(THTensor_(unfold),       (THTensor *self, THTensor *x, int dim, long size, long step),  th_unfold(self, x ? x : self, dim + 1L, size, step))
TH_CHANGES(THTensor_(squeeze),      (THTensor *self, THTensor *x),                                 th_squeeze(self, x ? x : self))
TH_CHANGES(THTensor_(squeeze1d),    (THTensor *self, THTensor *x, int dim),                        th_squeeze_dim(self, x ? x : self, dim + 1L))
TH_CHANGES(THTensor_(unsqueeze1d),  (THTensor *self, THTensor *x, int dim),                        th_unsqueeze(self, x ? x : self, dim + 1L))
TH_CHANGES(THTensor_(resizeAs),     (THTensor *self, THTensor *like),                              th_resize_as(self, like))
TH_CHANGES(THTensor_(resizeNd),     (THTensor *self, int rank, long *sizes, long *strides),        th_resize(self, rank, sizes, strides))
TH_CHANGES(THTensor_(resize),       (THTensor *self, THLongStorage *sizes, THLongStorage *strides), resize(self, sizes, strides))
TH_CHANGES(THTensor_(resize5d),     (THTensor *self, long a, long b, long c, long d, long e),      th_resize(self, 5, LIST(long, a, b, c, d, e), NULL))
TH_CHANGES(THTensor_(setStorage),   (THTensor *self, THStorage *storage, ptrdiff_t offset, THLongStorage *sizes, THLongStorage *strides), set_storage(self, storage, offset, sizes, strides))

/* resize2d, get2d and their kin take one number for each dimension, or a size and a stride. */
#define TH_ITEMS(...) __VA_ARGS__
#define TH_OF_RANK(n, numbers, pairs, values, strides) \
  TH_MAKES(THTensor, THTensor_(newWithSize##n##d), numbers, NEW(th_resize(self, n, LIST(long, TH_ITEMS values), NULL))) \
  TH_MAKES(THTensor, THTensor_(newWithStorage##n##d), (THStorage *storage, ptrdiff_t offset, TH_ITEMS pairs), \
           NEW(th_set_storage(self, storage, offset + 1, n, LIST(long, TH_ITEMS values), LIST(long, TH_ITEMS strides)))) \
  TH_CHANGES(THTensor_(setStorage##n##d), (THTensor *self, THStorage *storage, ptrdiff_t offset, TH_ITEMS pairs), \
             th_set_storage(self, storage, offset + 1, n, LIST(long, TH_ITEMS values), LIST(long, TH_ITEMS strides))) \
  TH_CHANGES(THTensor_(resize##n##d), (THTensor *self, TH_ITEMS numbers), th_resize(self, n, LIST(long, TH_ITEMS values), NULL)) \
  TH_RETURNS(real, THTensor_(get##n##d), (const THTensor *self, TH_ITEMS numbers), ELEMENT(n, LIST(long, TH_ITEMS values))) \
  TH_DOES(THTensor_(set##n##d), (THTensor *self, TH_ITEMS numbers, real value), ELEMENT(n, LIST(long, TH_ITEMS values)) = value)
TH_OF_RANK(1, (long a),                         (long a, long p),                                                 (a),          (p))
TH_OF_RANK(2, (long a, long b),                 (long a, long p, long b, long q),                                 (a, b),       (p, q))
TH_OF_RANK(3, (long a, long b, long c),         (long a, long p, long b, long q, long c, long r),                 (a, b, c),    (p, q, r))
TH_OF_RANK(4, (long a, long b, long c, long d), (long a, long p, long b, long q, long c, long r, long d, long s), (a, b, c, d), (p, q, r, s))

/* Contents. copyFloat and its kin convert from that type. */
#define TH_COPY_FROM(Name, element) TH_CHANGES(THTensor_(copy##Name), (THTensor *self, TH##Name##Tensor *x), th_copy(self, x))
TH_EACH_REAL(TH_COPY_FROM)
TH_CHANGES(THTensor_(copy), (THTensor *self, THTensor *x), th_copy(self, x))
TH_CHANGES(THTensor_(fill), (THTensor *self, real value),  fill(self, (double)value, (long double)value, &value))
TH_CHANGES(THTensor_(zero), (THTensor *self),              th_fill(self, 0))

/* Element-wise arithmetic: `self` is resized, and gets the result. */
#define TH_OF_ONE(name, formula)    TH_CHANGES(THTensor_(name), (THTensor *self, THTensor *x),              MAP(formula, x, NULL, NULL, 0, 0))
#define TH_OF_TWO(name, formula)    TH_CHANGES(THTensor_(name), (THTensor *self, THTensor *x, THTensor *y), MAP(formula, x, y, NULL, 0, 0))
#define TH_OF_NUMBER(name, formula) TH_CHANGES(THTensor_(name), (THTensor *self, THTensor *x, real value),  MAP(formula, x, NULL, NULL, value, 0))
TH_OF_NUMBER(add, "add_number")
TH_OF_NUMBER(sub, "subtract_number")
TH_OF_NUMBER(mul, "multiply_number")
TH_OF_NUMBER(div, "divide_number")
TH_OF_TWO(cmul, "multiply")
TH_OF_TWO(cdiv, "divide")
TH_OF_TWO(cpow, "power")
TH_OF_TWO(cmax, "max")
TH_OF_TWO(cmin, "min")
TH_OF_ONE(neg, "neg")
TH_OF_ONE(abs, "abs")
TH_OF_ONE(sign, "sign")
TH_CHANGES(THTensor_(cadd),    (THTensor *self, THTensor *x, real scale, THTensor *y),              MAP("add", x, y, NULL, scale, 0))
TH_CHANGES(THTensor_(csub),    (THTensor *self, THTensor *x, real scale, THTensor *y),              MAP("subtract", x, y, NULL, scale, 0))
TH_CHANGES(THTensor_(addcmul), (THTensor *self, THTensor *x, real scale, THTensor *y, THTensor *z), MAP("addcmul", x, y, z, scale, 0))
TH_CHANGES(THTensor_(addcdiv), (THTensor *self, THTensor *x, real scale, THTensor *y, THTensor *z), MAP("addcdiv", x, y, z, scale, 0))
TH_CHANGES(THTensor_(clamp),   (THTensor *self, THTensor *x, real low, real high),                  MAP("clamp", x, NULL, NULL, low, high))
#if defined(TH_REAL_IS_FLOAT) || defined(TH_REAL_IS_DOUBLE)
TH_OF_NUMBER(pow, "power_number")
TH_OF_ONE(exp, "exp")
TH_OF_ONE(log, "log")
TH_OF_ONE(sqrt, "sqrt")
TH_OF_ONE(tanh, "tanh")
TH_OF_ONE(sigmoid, "sigmoid")
TH_OF_ONE(floor, "floor")
TH_OF_ONE(ceil, "ceil")
#endif

/* Products: self = beta * x + alpha * left * right. */
#define TH_OF_PRODUCT(name, product) \
  TH_CHANGES(THTensor_(name), (THTensor *self, real beta, THTensor *x, real alpha, THTensor *left, THTensor *right), \
             th_multiply(product, self, beta, x, alpha, left, right))
TH_OF_PRODUCT(addmv, TH_MATRIX_VECTOR)
TH_OF_PRODUCT(addmm, TH_MATRIX_MATRIX)
TH_OF_PRODUCT(addr, TH_OUTER_PRODUCT)
TH_OF_PRODUCT(baddbmm, TH_BATCH_PRODUCT)
TH_OF_PRODUCT(addbmm, TH_BATCH_SUM)

/* Reductions of all the elements */
TH_RETURNS(accreal, THTensor_(sumall), (THTensor *x),              reduce(__func__, x, TH_SUM))
TH_RETURNS(real, THTensor_(minall),    (THTensor *x),              reduce(__func__, x, TH_MIN))
TH_RETURNS(real, THTensor_(maxall),    (THTensor *x),              reduce(__func__, x, TH_MAX))
TH_RETURNS(accreal, THTensor_(dot),    (THTensor *x, THTensor *y), dot(__func__, x, y))

/* Selection */
TH_CHANGES(THTensor_(indexSelect),  (THTensor *self, THTensor *x, int dim, THLongTensor *indices), th_index(self, x, dim + 1L, indices))
TH_CHANGES(THTensor_(indexCopy),    (THTensor *self, int dim, THLongTensor *indices, THTensor *x), th_index_copy(self, dim + 1L, indices, x))
TH_CHANGES(THTensor_(indexAdd),     (THTensor *self, int dim, THLongTensor *indices, THTensor *x), th_index_add(self, dim + 1L, indices, x))
TH_CHANGES(THTensor_(indexFill),    (THTensor *self, int dim, THLongTensor *indices, real value),  th_index_fill(self, dim + 1L, indices, value))
TH_CHANGES(THTensor_(maskedSelect), (THTensor *self, THTensor *x, THByteTensor *mask),             th_masked_select(self, x, mask))
TH_CHANGES(THTensor_(maskedFill),   (THTensor *self, THByteTensor *mask, real value),              th_masked_fill(self, mask, value))
/* clang-format on */
