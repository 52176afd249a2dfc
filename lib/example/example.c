/* Multiplies a matrix by its own transpose, and shows how a failure is reported. */
#include <stdio.h>
#include <th.h>

static th_status gram_matrix(th_tensor *gram, th_tensor *matrix, th_tensor *transposed) {
  th_storage *storage = NULL;
  th_status status =
      th_storage_from_values(&storage, TH_FLOAT, th_cpu(), (double[]){1, 2, 3, 4, 5, 6}, 6);
  if (status == TH_OK) {
    status = th_set_storage(matrix, storage, 1, 2, (int64_t[]){2, 3}, NULL);
    th_storage_release(storage); /* The tensor holds a reference of its own. */
  }
  if (status == TH_OK) {
    status = th_transpose(transposed, matrix, 1, 2);
  }
  return status == TH_OK ? th_multiply(TH_MATRIX_MATRIX, gram, 0, NULL, 1, matrix, transposed)
                         : status;
}

int main(void) {
  th_tensor *tensors[3] = {NULL, NULL, NULL};
  th_status status = TH_OK;
  for (int i = 0; i < 3 && status == TH_OK; i++) {
    status = th_tensor_new(&tensors[i], TH_FLOAT, th_cpu());
  }
  if (status == TH_OK) {
    status = gram_matrix(tensors[0], tensors[1], tensors[2]);
  }
  if (status == TH_OK) {
    const float *gram = th_tensor_data(tensors[0]);
    printf("%g %g\n%g %g\n", gram[0], gram[1], gram[2], gram[3]);
    if (th_multiply(TH_MATRIX_MATRIX, tensors[0], 0, NULL, 1, tensors[1], tensors[1]) != TH_OK) {
      printf("refused: %s\n", th_last_error());
    }
  } else {
    printf("failed: %s\n", th_last_error());
  }
  for (int i = 0; i < 3; i++) {
    th_tensor_release(tensors[i]);
  }
  return status == TH_OK ? 0 : 1;
}
