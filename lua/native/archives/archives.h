/* torch.archives: gzip files and zip archives as files. Damage makes a read short, and is then
 * what th_file_close reports. */
#ifndef TH_ARCHIVES_H
#define TH_ARCHIVES_H

#include <th.h>

/* Reads a file that may be gzipped. */
TH_API th_status th_gzip_open(th_file **file, const char *path);
/* Compresses into `container`, which must stay open until this is closed. */
TH_API th_status th_gzip_create(th_file **file, th_file *container);

/* An archive in `container`, which must be open whenever this is used. It is written as it closes.
 */
TH_API th_status th_zip_open(th_file **archive, th_file *container, bool writing);
TH_API int64_t th_zip_count(th_file *archive);
TH_API const char *th_zip_name(th_file *archive, int64_t position);
/* From now on, reading `archive` reads this entry. */
TH_API th_status th_zip_enter(th_file *archive, int64_t position);
/* An entry of a header and a contiguous tensor's bytes. Both must last until the archive closes. */
TH_API th_status th_zip_add(th_file *archive, const char *name, const char *header,
                            int64_t header_bytes, const th_tensor *elements, bool compress);

#endif
