/* Whole files, and the durability of changes to them. */
#ifndef WEIR_FILE_H
#define WEIR_FILE_H

#include "core/arena.h"
#include "core/buffer.h"

#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} weir_path;

/* A result too long for the system comes out empty, which every file operation refuses. */
weir_path weir_path_join(const char *directory, const char *name);
weir_path weir_path_parent(const char *path);

bool weir_file_exists(const char *path);
/* Mixes into `sum` what changes whenever the file does. */
uint64_t weir_file_fingerprint(const char *path, uint64_t sum);
/* Appends the file to `content`. Refuses one above `limit` bytes, and anything but a regular file. */
bool weir_file_read(const char *path, size_t limit, weir_buffer *content, weir_error *err);
/* After a crash the file holds either its old content or the new. A new file is for its owner alone. */
bool weir_file_replace(const char *path, weir_text content, weir_error *err);
/* Durably adds to the end of a file, making it if need be. */
bool weir_file_append(const char *path, weir_text content, weir_error *err);

/* Both transfer all of `size` or fail. */
bool weir_file_read_at(int file, int64_t offset, void *bytes, size_t size, const char *path, weir_error *err);
bool weir_file_write_at(int file, int64_t offset, const void *bytes, size_t size, const char *path, weir_error *err);

/* Durably makes the directory and its missing parents. */
bool weir_directory_make(const char *path, weir_error *err);
bool weir_directory_sync(const char *path, weir_error *err);
/* The names in a directory, sorted. One that does not exist is empty. */
bool weir_directory_list(const char *path, weir_arena *arena, weir_texts *names, weir_error *err);

#endif
